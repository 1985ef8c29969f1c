/* The module, its exceptions and its converters. */
#include "native.h"

static PyObject *raise_error(const char *maker, bloomline_status status, const char *reason,
                             PyObject *detail) {
    PyObject *errors = detail ? PyImport_ImportModule("bloomline.errors") : NULL;
    PyObject *error =
        errors ? PyObject_CallMethod(errors, maker, "isO", (int)status, reason, detail) : NULL;
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(detail);
    return NULL;
}

PyObject *raise_status(bloomline_status status, const char *reason, const char *path) {
    if (status == BLOOMLINE_ERROR_IO && !reason)
        return PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
    return raise_error("_for_status", status, reason ? reason : bloomline_status_text(status),
                       PyUnicode_DecodeFSDefault(path ? path : ""));
}

PyObject *raise_for_column(bloomline_status status, const bloomline_arrow_report *report) {
    /* With a reason of its own, it is the column that is unsupported, and not the call. */
    if (status == BLOOMLINE_ERROR_UNSUPPORTED &&
        strcmp(report->reason, bloomline_status_text(status)) != 0)
        return raise_status(BLOOMLINE_ERROR_KEY_TYPE, report->reason, NULL);
    return raise_error("_for_column", status, report->reason, PyLong_FromSize_t(report->rows));
}

PyObject *none_or_raise(bloomline_status status, const char *path) {
    return status == BLOOMLINE_OK ? Py_NewRef(Py_None) : raise_status(status, NULL, path);
}

int to_u64(PyObject *object, void *number) {
    *(uint64_t *)number = PyLong_AsUnsignedLongLong(object);
    return !PyErr_Occurred();
}

int to_options(PyObject *object, void *options) {
    bloomline_options made = BLOOMLINE_OPTIONS_INIT;
    int kind, type;
    if (!PyArg_ParseTuple(object, "iiO&O&", &kind, &type, to_u64, &made.seed, to_u64, &made.window))
        return 0;
    made.kind = (bloomline_kind)kind;
    made.key_type = (bloomline_key_type)type;
    *(bloomline_options *)options = made;
    return 1;
}

int to_rule(PyObject *object, void *info) {
    bloomline_info made = BLOOMLINE_INFO_INIT;
    int kind, type;
    const char *columns;
    if (!PyArg_ParseTuple(object, "iiO&s", &kind, &type, to_u64, &made.seed, &columns)) return 0;
    made.kind = (bloomline_kind)kind;
    made.key_type = (bloomline_key_type)type;
    snprintf(made.columns, sizeof made.columns, "%s", columns);
    *(bloomline_info *)info = made;
    return 1;
}

bloomline_keys hashes_view(const bloomline_info *rule, const uint64_t *hashes, size_t count) {
    return bloomline_keys_hashes_for(rule->kind, hashes, rule->key_type, rule->seed, count);
}

PyObject *new_words(size_t count, uint64_t **words) {
    if (count > PY_SSIZE_T_MAX / sizeof **words) return PyErr_NoMemory();
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof **words));
    if (bytes) *words = (void *)PyBytes_AsString(bytes);
    return bytes;
}

PyObject *bytes_or_raise(bloomline_status status, PyObject *bytes) {
    if (status == BLOOMLINE_OK) return bytes;
    Py_DECREF(bytes);
    return raise_status(status, NULL, NULL);
}

NATIVE(kind_name) {
    int kind;
    if (!PyArg_ParseTuple(args, "i", &kind)) return NULL;
    return Py_BuildValue("z", bloomline_kind_name((bloomline_kind)kind));
}

NATIVE(key_type_name) {
    int type;
    if (!PyArg_ParseTuple(args, "i", &type)) return NULL;
    return Py_BuildValue("z", bloomline_key_type_name((bloomline_key_type)type));
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef functions[] = {LISTED(kind_name), LISTED(key_type_name), {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "bloomline._native",
                                     .m_methods = functions};
    PyMethodDef *const parts[] = {
        array_functions,     list_functions, filter_functions, single_functions, slice_functions,
#ifdef BLOOMLINE_HAS_NET
        blocklist_functions,
#endif
#ifdef BLOOMLINE_HAS_PARQUET
        parquet_functions,
#endif
#ifdef BLOOMLINE_HAS_REDIS
        redis_functions,
#endif
    };
    PyObject *module =
        prepare_times() && prepare_single_keys() ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddStringConstant(module, "version", bloomline_version()) < 0)
        Py_CLEAR(module);
    for (size_t i = 0; module && i < sizeof parts / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, parts[i]) < 0) Py_CLEAR(module);
    return module;
}
