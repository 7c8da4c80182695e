/* The functions of ctckit._core. Their signatures are in _core.pyi. */
#pragma once

#include "bridge.h"

PyObject *core_ctc_loss(PyObject *module, PyObject *arguments);
PyObject *core_plan_ctc_loss(PyObject *module, PyObject *arguments);
PyObject *core_describe_loss_plan(PyObject *module, PyObject *arguments);
