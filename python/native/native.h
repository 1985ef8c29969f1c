/* The extension is a set of plain functions over capsules. The classes, and every choice that can
 * be made in Python, are in python/bloomline; _native.pyi there gives the signatures. */
#ifndef NATIVE_H
#define NATIVE_H

/* Before 3.13, only these names take a format with a "#", and later headers no longer pick them. */
#define PY_SSIZE_T_CLEAN
#define PyArg_ParseTuple _PyArg_ParseTuple_SizeT
#define PyObject_CallFunction _PyObject_CallFunction_SizeT
#define PyObject_CallMethod _PyObject_CallMethod_SizeT
#define Py_BuildValue _Py_BuildValue_SizeT
#include <Python.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bloomline/arrow.h"

/* From 3.12 on these take no reference, even for the interface of 3.11, which needs one. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)

/* Defines a function of the module, whose arguments are the tuple `args`. */
#define NATIVE(name) static PyObject *native_##name(PyObject *Py_UNUSED(module), PyObject *args)
#define LISTED(name)                                                                               \
    { #name, native_##name, METH_VARARGS, NULL }

extern PyMethodDef array_functions[], list_functions[], filter_functions[], single_functions[];
extern PyMethodDef blocklist_functions[], parquet_functions[], redis_functions[], slice_functions[];

/* ---- Exceptions. Each returns NULL. ---- */

/* `reason` and `path` may be NULL. */
PyObject *raise_status(bloomline_status status, const char *reason, const char *path);
PyObject *raise_for_column(bloomline_status status, const bloomline_arrow_report *report);
/* The exception for a failure, or else None. */
PyObject *none_or_raise(bloomline_status status, const char *path);

/* ---- Converters for "O&" ---- */

struct column {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    size_t rows;
};

/* From the pair of capsules that __arrow_c_array__ returns. */
int to_column(PyObject *object, void *column);
/* Unlike "K", it refuses a number that does not fit. */
int to_u64(PyObject *object, void *number);
/* From (kind, key type, seed, window). */
int to_options(PyObject *object, void *options);
/* From a Rule, into a bloomline_info. */
int to_rule(PyObject *object, void *info);

/* Hashes that were made by that rule. */
bloomline_keys hashes_view(const bloomline_info *rule, const uint64_t *hashes, size_t count);

/* ---- Single values ---- */

/* Both run once, when the module is imported. */
bool prepare_times(void);
bool prepare_single_keys(void);

bool is_datetime(PyObject *object);
bool has_zone(PyObject *datetime);
/* The Arrow format of the ticks, or NULL unless the object is exactly a date or a datetime. */
const char *read_time(PyObject *object, int64_t *ticks);

/* The metadata of a schema whose strings are UUIDs. */
extern const char uuid_text_metadata[];

/* ---- Results ---- */

/* Bytes with room for `count` words, which *words points at. */
PyObject *new_words(size_t count, uint64_t **words);
/* Returns the bytes, or lets go of them and raises the status. */
PyObject *bytes_or_raise(bloomline_status status, PyObject *bytes);

/* ---- Columns of strings ---- */

/* Fills `words` from the texts of a column. It runs without the GIL. */
typedef bloomline_status text_call(const void *context, const void *const *starts,
                                   const size_t *sizes, size_t count, uint64_t *words);

/* Returns the bytes of the `word_count` words that `call` fills. A null becomes the empty text. */
PyObject *words_for_texts(const struct column *column, size_t word_count, text_call *call,
                          const void *context);

/* ---- Filters ---- */

struct shared_filter;

int to_filter(PyObject *object, void *shared);
/* Takes over the filter, or raises the status. */
PyObject *wrap_filter(bloomline_status status, bloomline_filter *filter, const char *path);

PyObject *info_tuple(const bloomline_info *info);
PyObject *fill_tuple(const bloomline_fill *fill);

enum action { CONTAINS, ADD, TEST_AND_ADD, REMOVE }; /* as in _keys.py */

/* A filter may be used only between begin_* and end_use, which also let go of the GIL. So no thread
 * waits for one of the two locks while it holds the other. */
struct use {
    struct shared_filter *shared, *other;
    bloomline_filter *filter;
    PyThreadState *thread;
    bool writes;
};

struct use begin_reading(struct shared_filter *shared);
void end_use(struct use use);

#endif
