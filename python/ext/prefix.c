/* The prefix scorer. It and its states are capsules, which never change. */
#include "functions.h"

#define SCORER "ctckit.prefix_scorer"
#define STATE "ctckit.prefix_state"

static const struct_field prefix_fields[] = {
    FIELD(ctck_prefix_options, blank),
    FIELD(ctck_prefix_options, kind),
    {0},
};

static void destroy_scorer(PyObject *capsule) {
    ctck_prefix_scorer_destroy(PyCapsule_GetPointer(capsule, SCORER));
}

static void destroy_state(PyObject *capsule) {
    ctck_prefix_state_destroy(PyCapsule_GetPointer(capsule, STATE));
}

static int convert_scorer(PyObject *capsule, void *scorer) {
    return (*(ctck_prefix_scorer **)scorer = PyCapsule_GetPointer(capsule, SCORER)) != NULL;
}

static int convert_state(PyObject *capsule, void *state) {
    return (*(ctck_prefix_state **)state = PyCapsule_GetPointer(capsule, STATE)) != NULL;
}

/* Takes the state, which may be null if the call failed. */
static PyObject *capsule_of(ctck_prefix_state *state, int failed) {
    PyObject *capsule = failed ? NULL : PyCapsule_New(state, STATE, destroy_state);
    if (!capsule)
        ctck_prefix_state_destroy(state);
    return capsule;
}

static PyObject *core_prefix_scorer(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument scores = {0};
    ctck_prefix_options options = CTCK_INIT(ctck_prefix_options);
    record given = RECORD(prefix_fields, &options);
    ctck_prefix_scorer *scorer = NULL;
    PyObject *arrays;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "OO&L", &arrays, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, &scores, 1);
    if (!failed) {
        released_call call;
        begin_call(&call, threads);
        failed = end_call(
            &call, ctck_prefix_scorer_create(&call.context, &options, scores.given, &scorer));
    }
    release_arrays(&scores, 1);
    PyObject *capsule = failed ? NULL : PyCapsule_New(scorer, SCORER, destroy_scorer);
    if (!capsule)
        ctck_prefix_scorer_destroy(scorer);
    return capsule;
}

static PyObject *core_prefix_root(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_prefix_scorer *scorer;
    ctck_prefix_state *root = NULL;
    int failed =
        !convert_scorer(capsule, &scorer) || raise_for(ctck_prefix_root(NULL, scorer, &root));
    return capsule_of(root, failed);
}

/* The arguments of a call on a state. */
typedef struct {
    ctck_prefix_scorer *scorer;
    ctck_prefix_state *state;
    array_argument arrays[2];
    long long threads;
} state_call;

static int parse_state_call(PyObject *arguments, state_call *c, int count) {
    PyObject *arrays;
    return PyArg_ParseTuple(arguments, "O&O&O|L", convert_scorer, &c->scorer, convert_state,
                            &c->state, &arrays, &c->threads) &&
           convert_arrays(arrays, c->arrays, count);
}

static PyObject *core_prefix_score(PyObject *module, PyObject *arguments) {
    (void)module;
    state_call c = {0};
    int failed = !parse_state_call(arguments, &c, 2);
    if (!failed) {
        released_call call;
        begin_call(&call, c.threads);
        failed = end_call(&call, ctck_prefix_score(&call.context, c.scorer, c.state,
                                                   c.arrays[0].given, c.arrays[1].given));
    }
    return finish_with(c.arrays, 2, failed);
}

static PyObject *core_prefix_extend(PyObject *module, PyObject *arguments) {
    (void)module;
    state_call c = {0};
    ctck_prefix_state *next = NULL;
    int failed = !parse_state_call(arguments, &c, 2);
    if (!failed) {
        released_call call;
        begin_call(&call, c.threads);
        failed = end_call(&call, ctck_prefix_extend(&call.context, c.scorer, c.state,
                                                    c.arrays[0].given, c.arrays[1].given, &next));
    }
    release_arrays(c.arrays, 2);
    return capsule_of(next, failed);
}

static PyObject *core_prefix_final(PyObject *module, PyObject *arguments) {
    (void)module;
    state_call c = {0};
    int failed = !parse_state_call(arguments, &c, 1) ||
                 raise_for(ctck_prefix_final(c.scorer, c.state, c.arrays[0].given));
    return finish_with(c.arrays, 1, failed);
}

PyMethodDef prefix_functions[] = {
    {"prefix_scorer", core_prefix_scorer, METH_VARARGS, NULL},
    {"prefix_root", core_prefix_root, METH_O, NULL},
    {"prefix_score", core_prefix_score, METH_VARARGS, NULL},
    {"prefix_extend", core_prefix_extend, METH_VARARGS, NULL},
    {"prefix_final", core_prefix_final, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
