/* Parquet's filters: hashing keys once, and asking a stored filter for any of them. */
#include "native.h"

#include "bloomline/parquet.h"

NATIVE(parquet_hash_fixed) {
    Py_buffer values;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(args, "y*n", &values, &width)) return NULL;
    const size_t count = width > 0 ? (size_t)(values.len / width) : 0;
    uint64_t *hashes;
    PyObject *bytes = new_words(count, &hashes);
    if (bytes) {
        PyThreadState *thread = PyEval_SaveThread();
        const bloomline_status status = bloomline_parquet_hash_batch(
            bloomline_keys_fixed(values.buf, (size_t)width, (size_t)width, count), hashes);
        PyEval_RestoreThread(thread);
        bytes = bytes_or_raise(status, bytes);
    }
    PyBuffer_Release(&values);
    return bytes;
}

static bloomline_status hash_texts(const void *context, const void *const *starts,
                                   const size_t *sizes, size_t count, uint64_t *hashes) {
    (void)context;
    return bloomline_parquet_hash_batch(bloomline_keys_sized(starts, sizes, count), hashes);
}

NATIVE(parquet_hash_texts) {
    struct column column;
    if (!PyArg_ParseTuple(args, "O&", to_column, &column)) return NULL;
    return words_for_texts(&column, column.rows, hash_texts, NULL);
}

NATIVE(parquet_measure) {
    Py_buffer start;
    if (!PyArg_ParseTuple(args, "y*", &start)) return NULL;
    size_t size;
    const bloomline_status status = bloomline_parquet_measure(start.buf, (size_t)start.len, &size);
    PyBuffer_Release(&start);
    return status == BLOOMLINE_OK ? PyLong_FromSize_t(size) : raise_status(status, NULL, NULL);
}

NATIVE(parquet_contains_any) {
    Py_buffer stored, hashes;
    if (!PyArg_ParseTuple(args, "y*y*", &stored, &hashes)) return NULL;
    bloomline_parquet_filter *filter = NULL;
    size_t size;
    PyThreadState *thread = PyEval_SaveThread();
    bloomline_status status = bloomline_parquet_measure(stored.buf, (size_t)stored.len, &size);
    /* Only the footer's length can show that the size in the header is damaged. */
    if (status == BLOOMLINE_OK && size != (size_t)stored.len) status = BLOOMLINE_ERROR_CORRUPT;
    if (status == BLOOMLINE_OK)
        status = bloomline_parquet_view(&filter, stored.buf, (size_t)stored.len);
    const bool any =
        bloomline_parquet_contains_any(filter, hashes.buf, (size_t)hashes.len / sizeof(uint64_t));
    bloomline_parquet_free(filter);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&stored);
    PyBuffer_Release(&hashes);
    return status == BLOOMLINE_OK ? PyBool_FromLong(any) : raise_status(status, NULL, NULL);
}

PyMethodDef parquet_functions[] = {LISTED(parquet_hash_fixed),
                                   LISTED(parquet_hash_texts),
                                   LISTED(parquet_measure),
                                   LISTED(parquet_contains_any),
                                   {0}};
