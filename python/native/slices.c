/* bloomline/slices.h, for bloomline.dask. */
#include "native.h"

#include "bloomline/slices.h"

/* From (rule, capacity, fpr, bytes, probes). */
static int to_plan(PyObject *object, void *plan) {
    bloomline_info *info = plan;
    return PyArg_ParseTuple(object, "O&O&dO&I", to_rule, info, to_u64, &info->capacity, &info->fpr,
                            to_u64, &info->bytes, &info->probes);
}

static size_t words_in(const Py_buffer *buffer) {
    return (size_t)buffer->len / sizeof(uint64_t);
}

NATIVE(plan) {
    uint64_t capacity;
    double fpr;
    bloomline_options options;
    if (!PyArg_ParseTuple(args, "O&dO&", to_u64, &capacity, &fpr, to_options, &options))
        return NULL;
    bloomline_sizing sizing = BLOOMLINE_SIZING_INIT;
    const bloomline_status status = bloomline_plan(&sizing, capacity, fpr, &options);
    if (status != BLOOMLINE_OK) return raise_status(status, NULL, NULL);
    return Py_BuildValue("kI", sizing.bytes, sizing.probes);
}

NATIVE(slices_limit) {
    bloomline_info plan;
    if (!PyArg_ParseTuple(args, "O&", to_plan, &plan)) return NULL;
    return PyLong_FromUnsignedLong(bloomline_slices_limit(&plan));
}

NATIVE(slices_route) {
    bloomline_info plan;
    unsigned slices;
    Py_buffer hashes;
    if (!PyArg_ParseTuple(args, "O&Iy*", to_plan, &plan, &slices, &hashes)) return NULL;
    const size_t count = words_in(&hashes);
    uint64_t *entries, *starts;
    PyObject *result = Py_BuildValue(
        "NN", new_words(count * (plan.kind == BLOOMLINE_STATIC ? 1 : plan.probes), &entries),
        new_words((size_t)slices + 1, &starts));
    bloomline_status status = BLOOMLINE_OK;
    if (result) {
        PyThreadState *thread = PyEval_SaveThread();
        status = bloomline_slices_route(&plan, slices, hashes_view(&plan, hashes.buf, count),
                                        entries, starts);
        PyEval_RestoreThread(thread);
    }
    PyBuffer_Release(&hashes);
    return bytes_or_raise(status, result);
}

NATIVE(slices_distinct) {
    unsigned slices;
    Py_buffer entries;
    if (!PyArg_ParseTuple(args, "Iw*", &slices, &entries)) return NULL;
    size_t count = words_in(&entries);
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_slices_distinct(slices, entries.buf, &count);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&entries);
    return status == BLOOMLINE_OK ? PyLong_FromSize_t(count) : raise_status(status, NULL, NULL);
}

NATIVE(slices_write) {
    bloomline_info plan;
    unsigned slices, index;
    const char *path;
    Py_buffer entries;
    if (!PyArg_ParseTuple(args, "O&IIy*y", to_plan, &plan, &slices, &index, &entries, &path))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        bloomline_slices_write(&plan, slices, index, entries.buf, words_in(&entries), path);
    PyEval_RestoreThread(thread);
    PyObject *result = none_or_raise(status, path);
    PyBuffer_Release(&entries);
    return result;
}

NATIVE(slices_join) {
    bloomline_info plan;
    PyObject *names;
    const char *path;
    if (!PyArg_ParseTuple(args, "O&O!y", to_plan, &plan, &PyTuple_Type, &names, &path)) return NULL;
    const Py_ssize_t slices = PyTuple_Size(names);
    const char **paths = (const char **)calloc((size_t)slices + 1, sizeof *paths);
    if (!paths) return PyErr_NoMemory();
    Py_ssize_t taken = 0;
    while (taken < slices && (paths[taken] = PyBytes_AsString(PyTuple_GetItem(names, taken))))
        taken++;
    PyObject *result = NULL;
    if (taken == slices) {
        PyThreadState *thread = PyEval_SaveThread();
        const bloomline_status status = bloomline_slices_join(&plan, (uint32_t)slices, paths, path);
        PyEval_RestoreThread(thread);
        result = none_or_raise(status, path);
    }
    free((void *)paths);
    return result;
}

PyMethodDef slice_functions[] = {LISTED(plan),
                                 LISTED(slices_limit),
                                 LISTED(slices_route),
                                 LISTED(slices_distinct),
                                 LISTED(slices_write),
                                 LISTED(slices_join),
                                 {0}};
