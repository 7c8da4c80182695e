#include "fields.h"

#include <string.h>

const struct_field *find_field(const struct_field *table, const char *name, size_t length) {
    for (const struct_field *f = table; f->name; f++)
        if (f->name_length == length && memcmp(f->name, name, length) == 0)
            return f;
    return NULL;
}

bool takes_real(const struct_field *f) {
    return f->type == DOUBLE_FIELD || f->type == DOUBLE_POINTER_FIELD;
}

static void store_pointer(record *to, const struct_field *f, const void *pointer) {
    memcpy((char *)to->filled + f->offset, (const void *)&pointer, sizeof pointer);
}

bool store_number(record *to, const struct_field *f, field_number number) {
    void *place = (char *)to->filled + f->offset;
    switch (f->type) {
    case INT16_FIELD:
        return (*(int16_t *)place = (int16_t)number.integer) == number.integer;
    case INT32_FIELD:
        return (*(int32_t *)place = (int32_t)number.integer) == number.integer;
    case SIZE_FIELD:
        *(size_t *)place = (size_t)number.integer;
        return true;
    case INT64_FIELD:
    case DOUBLE_FIELD:
        memcpy(place, &number, sizeof number);
        return true;
    case INT64_POINTER_FIELD:
    case DOUBLE_POINTER_FIELD:
        if (to->pointed_count == MAX_POINTED)
            return false;
        to->pointed[to->pointed_count] = number;
        store_pointer(to, f, &to->pointed[to->pointed_count++]);
        return true;
    default:
        return false;
    }
}

static bool convert_field(PyObject *value, const struct_field *f, record *to) {
    if (f->type == CAPSULE_FIELD || f->type == STRING_FIELD) {
        const void *pointer = NULL;
        if (f->type == CAPSULE_FIELD)
            pointer = PyCapsule_GetPointer(value, f->capsule_name);
        else if (PyBytes_Check(value))
            pointer = PyBytes_AsString(value);
        else
            PyArg_Parse(value, "s", &pointer);
        store_pointer(to, f, pointer);
        return pointer != NULL;
    }
    field_number number;
    if (takes_real(f))
        number.real = PyFloat_AsDouble(value);
    else if (f->type == SIZE_FIELD)
        number.integer = (int64_t)PyLong_AsUnsignedLongLong(value);
    else
        number.integer = PyLong_AsLongLong(value);
    if (!PyErr_Occurred() && !store_number(to, f, number))
        PyErr_Format(PyExc_ValueError, "%s is %R, which is out of range", f->name, value);
    return !PyErr_Occurred();
}

int convert_record(PyObject *dict, void *to) {
    if (!PyDict_Check(dict)) {
        PyErr_Format(PyExc_TypeError, "options are %R, and must be a dict", dict);
        return 0;
    }
    PyObject *key, *value;
    for (Py_ssize_t position = 0, length; PyDict_Next(dict, &position, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, &length);
        if (!name)
            return 0;
        const struct_field *f = find_field(((record *)to)->table, name, (size_t)length);
        if (!f)
            PyErr_Format(PyExc_TypeError, "the extension's table of fields lacks %R", key);
        if (!f || (value != Py_None && !convert_field(value, f, to)))
            return 0;
    }
    return 1;
}

static PyObject *value_at(const void *place, field_type type) {
    switch (type) {
    case INT16_FIELD:
        return PyLong_FromLong(*(const int16_t *)place);
    case INT32_FIELD:
        return PyLong_FromLong(*(const int32_t *)place);
    case INT64_FIELD:
        return PyLong_FromLongLong(*(const int64_t *)place);
    case SIZE_FIELD:
        return PyLong_FromSize_t(*(const size_t *)place);
    case DOUBLE_FIELD:
        return PyFloat_FromDouble(*(const double *)place);
    case STRING_FIELD:
        return Py_BuildValue("z", *(const char *const *)place);
    default:
        return PyErr_Format(PyExc_TypeError, "a pointer cannot cross to Python");
    }
}

PyObject *dict_of(const struct_field *table, const void *from) {
    PyObject *dict = PyDict_New();
    for (const struct_field *f = table; dict && f->name; f++) {
        PyObject *value = value_at((const char *)from + f->offset, f->type);
        if (!value || PyDict_SetItemString(dict, f->name, value) < 0)
            Py_CLEAR(dict);
        Py_XDECREF(value);
    }
    return dict;
}
