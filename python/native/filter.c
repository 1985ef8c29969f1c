/* The calls on a filter. */
#include "shared.h"

#include "support/bitmap.h"

/* ---- Making ---- */

NATIVE(create) {
    uint64_t capacity;
    double fpr;
    bloomline_options options;
    if (!PyArg_ParseTuple(args, "O&dO&", to_u64, &capacity, &fpr, to_options, &options))
        return NULL;
    bloomline_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_create(&filter, capacity, fpr, &options);
    PyEval_RestoreThread(thread);
    PyObject *handle = wrap_filter(status, filter, NULL);
    struct shared_filter *shared;
    if (handle && to_filter(handle, (void *)&shared)) shared->watch.room = capacity;
    return handle;
}

NATIVE(load) {
    const char *path;
    int mapped;
    if (!PyArg_ParseTuple(args, "yp", &path, &mapped)) return NULL;
    bloomline_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = (mapped ? bloomline_map : bloomline_load)(&filter, path, NULL);
    PyEval_RestoreThread(thread);
    return wrap_filter(status, filter, path);
}

NATIVE(from_bytes) {
    Py_buffer saved;
    if (!PyArg_ParseTuple(args, "y*", &saved)) return NULL;
    bloomline_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        bloomline_load_buffer(&filter, saved.buf, (size_t)saved.len, NULL);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&saved);
    return wrap_filter(status, filter, NULL);
}

NATIVE(copy) {
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&", to_filter, &shared)) return NULL;
    bloomline_filter *copy;
    const struct use use = begin_reading(shared);
    const bloomline_status status = bloomline_copy(&copy, use.filter, NULL);
    end_use(use);
    return wrap_filter(status, copy, NULL);
}

/* Takes an iterator of buffers of hashes, so that they need not all be in memory twice. */
static bloomline_status add_hashes(bloomline_static_builder *builder, PyObject *batches,
                                   const bloomline_options *options) {
    bloomline_status status = BLOOMLINE_OK;
    for (PyObject *batch; status == BLOOMLINE_OK && (batch = PyIter_Next(batches));) {
        Py_buffer hashes;
        const int got = PyObject_GetBuffer(batch, &hashes, PyBUF_SIMPLE);
        Py_DECREF(batch);
        if (got < 0) break;
        const bloomline_keys keys = bloomline_keys_typed_hashes(
            hashes.buf, options->key_type, options->seed, (size_t)hashes.len / sizeof(uint64_t));
        PyThreadState *thread = PyEval_SaveThread();
        status = bloomline_static_add(builder, keys, NULL);
        PyEval_RestoreThread(thread);
        PyBuffer_Release(&hashes);
    }
    return status;
}

NATIVE(build_static) {
    PyObject *batches;
    double fpr;
    bloomline_options options;
    if (!PyArg_ParseTuple(args, "OdO&", &batches, &fpr, to_options, &options)) return NULL;
    bloomline_static_builder *builder;
    bloomline_status status = bloomline_static_begin(&builder, fpr, &options);
    if (status == BLOOMLINE_OK) status = add_hashes(builder, batches, &options);
    if (status != BLOOMLINE_OK || PyErr_Occurred()) {
        bloomline_static_abandon(builder);
        return PyErr_Occurred() ? NULL : raise_status(status, NULL, NULL);
    }
    bloomline_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    status = bloomline_static_finish(&filter, builder, 1);
    PyEval_RestoreThread(thread);
    return wrap_filter(status, filter, NULL);
}

/* ---- Saving and describing ---- */

/* Like `combine`, this says whether the filter has now been found overfilled. */
NATIVE(save) {
    struct shared_filter *shared;
    const char *path;
    if (!PyArg_ParseTuple(args, "O&y", to_filter, &shared, &path)) return NULL;
    const struct use use = begin_reading(shared);
    const bloomline_status status = bloomline_save(use.filter, path);
    const bool has_news = shared->watch.has_news;
    end_use(use);
    if (status != BLOOMLINE_OK) return raise_status(status, NULL, path);
    if (!has_news) return PyBool_FromLong(false);
    const struct use check = begin_writing(shared);
    const bool overfilled = note_added(shared, UINT64_MAX);
    end_use(check);
    return PyBool_FromLong(overfilled);
}

/* Bytes are made under the GIL, and meanwhile another thread can change the size. */
NATIVE(to_bytes) {
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&", to_filter, &shared)) return NULL;
    for (size_t size = 0;;) {
        PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
        if (!bytes) return NULL;
        char *buffer = PyBytes_AsString(bytes);
        const struct use use = begin_reading(shared);
        const size_t needed = bloomline_saved_size(use.filter);
        const bloomline_status status =
            needed == size ? bloomline_save_buffer(use.filter, buffer, size) : BLOOMLINE_OK;
        end_use(use);
        if (needed == size && status == BLOOMLINE_OK) return bytes;
        Py_DECREF(bytes);
        if (status != BLOOMLINE_OK) return raise_status(status, NULL, NULL);
        size = needed;
    }
}

NATIVE(describe) {
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&", to_filter, &shared)) return NULL;
    bloomline_info info = BLOOMLINE_INFO_INIT;
    const struct use use = begin_reading(shared);
    bloomline_describe(use.filter, &info);
    end_use(use);
    return info_tuple(&info);
}

PyObject *info_tuple(const bloomline_info *info) {
    return Py_BuildValue("iikdkkkssik", (int)info->kind, (int)info->key_type, info->capacity,
                         info->fpr, info->seed, info->bytes, info->window,
                         info->kernel ? info->kernel : "", info->columns, (int)info->clock,
                         info->time);
}

PyObject *fill_tuple(const bloomline_fill *fill) {
    return Py_BuildValue("kdN", fill->keys, fill->fpr, PyBool_FromLong(fill->overfilled));
}

NATIVE(estimate) {
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&", to_filter, &shared)) return NULL;
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    const struct use use = begin_keys(shared, false);
    const bloomline_status status = bloomline_estimate(use.filter, &fill);
    end_use(use);
    return status == BLOOMLINE_OK ? fill_tuple(&fill) : raise_status(status, NULL, NULL);
}

/* ---- Key types ---- */

static bool is_blank(const struct shared_filter *shared) {
    return shared->type == BLOOMLINE_KEY_UNTYPED && bloomline_is_empty(shared->filter);
}

NATIVE(is_blank) {
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&", to_filter, &shared)) return NULL;
    const struct use use = begin_reading(shared);
    const bool blank = is_blank(shared);
    end_use(use);
    return PyBool_FromLong(blank);
}

/* Unless the caller vouches for the keys that are in, this only types a blank filter, or widens. */
NATIVE(set_key_type) {
    struct shared_filter *shared;
    int type, vouched;
    if (!PyArg_ParseTuple(args, "O&ip", to_filter, &shared, &type, &vouched)) return NULL;
    bloomline_status status = BLOOMLINE_OK;
    const struct use use = begin_writing(shared);
    if (vouched || is_blank(shared) ||
        (shared->type == BLOOMLINE_KEY_INT && type == BLOOMLINE_KEY_FLOAT))
        status = bloomline_set_key_type(use.filter, (bloomline_key_type)type);
    note_change(shared);
    end_use(use);
    return none_or_raise(status, NULL);
}

NATIVE(set_columns) {
    struct shared_filter *shared;
    const char *columns;
    if (!PyArg_ParseTuple(args, "O&s", to_filter, &shared, &columns)) return NULL;
    const struct use use = begin_writing(shared);
    const bloomline_status status = bloomline_set_columns(use.filter, columns);
    end_use(use);
    return none_or_raise(status, NULL);
}

NATIVE(set_clock) {
    struct shared_filter *shared;
    int clock;
    if (!PyArg_ParseTuple(args, "O&i", to_filter, &shared, &clock)) return NULL;
    const struct use use = begin_writing(shared);
    const bloomline_status status = bloomline_set_clock(use.filter, (bloomline_clock)clock);
    note_change(shared);
    end_use(use);
    return none_or_raise(status, NULL);
}

/* ---- Keys ---- */

bloomline_status act_on_column(enum action action, bloomline_filter *filter,
                               const struct column *column, uint64_t *bitmap,
                               bloomline_arrow_report *report) {
    if (action == CONTAINS)
        return bloomline_arrow_contains(filter, column->schema, column->array, bitmap, report);
    if (action == ADD) return bloomline_arrow_add(filter, column->schema, column->array, report);
    return (action == REMOVE ? bloomline_arrow_remove : bloomline_arrow_test_and_add)(
        filter, column->schema, column->array, bitmap, report);
}

NATIVE(apply) {
    struct shared_filter *shared;
    int action;
    struct column column;
    if (!PyArg_ParseTuple(args, "O&iO&", to_filter, &shared, &action, to_column, &column))
        return NULL;
    uint64_t *bitmap;
    PyObject *bytes = new_words(action == ADD ? 0 : BLOOMLINE_BITMAP_WORDS(column.rows), &bitmap);
    if (!bytes) return NULL;
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    const struct use use = begin_keys(shared, action != CONTAINS);
    bloomline_status status =
        act_on_column((enum action)action, use.filter, &column, bitmap, &report);
    const bool adds = action == ADD || action == TEST_AND_ADD;
    if (status == BLOOMLINE_ERROR_MISMATCH && !adds && is_blank(shared)) {
        blm_bitmap_clear(bitmap, column.rows); /* it has no type yet, and no key of any */
        status = BLOOMLINE_OK;
    }
    const bool overfilled =
        status == BLOOMLINE_OK && adds &&
        note_added(shared, action == ADD ? report.count : column.rows - report.count);
    end_use(use);
    if (status == BLOOMLINE_OK)
        return Py_BuildValue("NnN", bytes, (Py_ssize_t)report.rounded, PyBool_FromLong(overfilled));
    Py_DECREF(bytes);
    return raise_for_column(status, &report);
}

/* ---- Whole filters ---- */

NATIVE(clear) {
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&", to_filter, &shared)) return NULL;
    const struct use use = begin_writing(shared);
    const bloomline_status status = bloomline_clear(use.filter);
    shared->watch = (struct fill_watch){0};
    note_change(shared);
    end_use(use);
    return none_or_raise(status, NULL);
}

NATIVE(advance) {
    struct shared_filter *shared;
    uint64_t now;
    if (!PyArg_ParseTuple(args, "O&O&", to_filter, &shared, to_u64, &now)) return NULL;
    const struct use use = begin_writing(shared);
    const bloomline_status status = bloomline_advance(use.filter, now);
    note_change(shared);
    end_use(use);
    return none_or_raise(status, NULL);
}

NATIVE(combine) {
    struct shared_filter *target, *other;
    int intersects;
    if (!PyArg_ParseTuple(args, "O&O&p", to_filter, &target, to_filter, &other, &intersects))
        return NULL;
    const struct use use = begin_combining(target, other);
    const bloomline_status status =
        (intersects ? bloomline_intersect : bloomline_union)(target->filter, other->filter);
    const bool overfilled = status == BLOOMLINE_OK && !intersects && note_added(target, UINT64_MAX);
    end_use(use);
    return status == BLOOMLINE_OK ? PyBool_FromLong(overfilled) : raise_status(status, NULL, NULL);
}

PyMethodDef filter_functions[] = {LISTED(create),      LISTED(load),         LISTED(from_bytes),
                                  LISTED(copy),        LISTED(build_static), LISTED(save),
                                  LISTED(to_bytes),    LISTED(describe),     LISTED(estimate),
                                  LISTED(is_blank),    LISTED(set_key_type), LISTED(apply),
                                  LISTED(set_columns), LISTED(set_clock),    LISTED(clear),
                                  LISTED(advance),     LISTED(combine),      {0}};
