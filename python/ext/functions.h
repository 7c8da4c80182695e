/* The functions of ctckit._core. Their signatures are in _core.pyi. */
#pragma once

#include "bridge.h"

PyObject *core_ctc_loss(PyObject *module, PyObject *arguments);
PyObject *core_plan_ctc_loss(PyObject *module, PyObject *arguments);
PyObject *core_describe_loss_plan(PyObject *module, PyObject *arguments);
PyObject *core_search(PyObject *module, PyObject *arguments);
PyObject *core_stream_create(PyObject *module, PyObject *arguments);
PyObject *core_stream_push(PyObject *module, PyObject *arguments);
PyObject *core_stream_progress(PyObject *module, PyObject *capsule);
PyObject *core_stream_best(PyObject *module, PyObject *arguments);
PyObject *core_align(PyObject *module, PyObject *arguments);
PyObject *core_class_loss(PyObject *module, PyObject *arguments);
PyObject *core_select(PyObject *module, PyObject *arguments);
PyObject *core_accuracy(PyObject *module, PyObject *arguments);
