/* The shared filter. A handle serves one call at a time, which redis.py sees to. */
#include "native.h"

#include "bloomline/redis.h"

static const char handle_name[] = "bloomline.redis";

static void drop_handle(PyObject *capsule) {
    bloomline_redis_close(PyCapsule_GetPointer(capsule, handle_name));
}

static int to_handle(PyObject *object, void *redis) {
    return (*(void **)redis = PyCapsule_GetPointer(object, handle_name)) != NULL;
}

static PyObject *raise_for(const bloomline_redis *redis, bloomline_status status) {
    return raise_status(status, bloomline_redis_message(redis), NULL);
}

NATIVE(redis_open) {
    const char *url, *name;
    bloomline_redis_options options = BLOOMLINE_REDIS_OPTIONS_INIT;
    if (!PyArg_ParseTuple(args, "ssIIIzzzz", &url, &name, &options.timeout_ms,
                          &options.wait_replicas, &options.allow_replica, &options.password,
                          &options.tls_ca_file, &options.tls_cert_file, &options.tls_key_file))
        return NULL;
    bloomline_redis *redis;
    char message[BLOOMLINE_REDIS_MESSAGE_SIZE];
    const bloomline_status status =
        bloomline_redis_open(&redis, url, name, &options, message, sizeof message);
    if (status != BLOOMLINE_OK) return raise_status(status, message, NULL);
    PyObject *capsule = PyCapsule_New(redis, handle_name, drop_handle);
    if (!capsule) bloomline_redis_close(redis);
    return capsule;
}

NATIVE(redis_create) {
    bloomline_redis *redis;
    uint64_t capacity;
    double fpr = BLOOMLINE_REDIS_DEFAULT_RATE;
    bloomline_options options;
    if (!PyArg_ParseTuple(args, "O&O&O&|d", to_handle, &redis, to_u64, &capacity, to_options,
                          &options, &fpr))
        return NULL;
    bool created;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        bloomline_redis_create(redis, capacity, fpr, &options, &created);
    PyEval_RestoreThread(thread);
    return status == BLOOMLINE_OK ? PyBool_FromLong(created) : raise_for(redis, status);
}

NATIVE(redis_describe) {
    bloomline_redis *redis;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &redis)) return NULL;
    bloomline_redis_info info = BLOOMLINE_REDIS_INFO_INIT;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_describe(redis, &info);
    PyEval_RestoreThread(thread);
    if (status != BLOOMLINE_OK) return raise_for(redis, status);
    bloomline_info like = {.kind = info.kind,
                           .key_type = info.key_type,
                           .capacity = info.capacity,
                           .fpr = info.fpr,
                           .seed = info.seed,
                           .bytes = info.bytes,
                           .window = info.window,
                           .clock = info.window ? BLOOMLINE_CLOCK_SYSTEM : BLOOMLINE_CLOCK_UNKNOWN};
    memcpy(like.columns, info.columns, sizeof like.columns);
    return info_tuple(&like);
}

NATIVE(redis_set_columns) {
    bloomline_redis *redis;
    const char *columns;
    if (!PyArg_ParseTuple(args, "O&s", to_handle, &redis, &columns)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_set_columns(redis, columns);
    PyEval_RestoreThread(thread);
    return status == BLOOMLINE_OK ? Py_NewRef(Py_None) : raise_for(redis, status);
}

/* Gives the fill if the filter is overfilled, and otherwise None. */
NATIVE(redis_watch_fill) {
    bloomline_redis *redis;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &redis)) return NULL;
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_watch_fill(redis, &fill);
    PyEval_RestoreThread(thread);
    if (status != BLOOMLINE_OK) return raise_for(redis, status);
    return fill.overfilled ? fill_tuple(&fill) : Py_NewRef(Py_None);
}

NATIVE(redis_estimate) {
    bloomline_redis *redis;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &redis)) return NULL;
    bloomline_fill fill = BLOOMLINE_FILL_INIT;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_estimate(redis, &fill);
    PyEval_RestoreThread(thread);
    return status == BLOOMLINE_OK ? fill_tuple(&fill) : raise_for(redis, status);
}

static bloomline_status act(enum action action, bloomline_redis *redis, bloomline_keys keys,
                            uint64_t *bitmap) {
    if (action == ADD) return bloomline_redis_add_batch(redis, keys, NULL);
    return (action == CONTAINS ? bloomline_redis_contains_batch
                               : bloomline_redis_test_and_add_batch)(redis, keys, bitmap, NULL);
}

NATIVE(redis_apply) {
    bloomline_redis *redis;
    int action, type;
    uint64_t seed, *bitmap;
    Py_buffer hashes;
    if (!PyArg_ParseTuple(args, "O&iiO&y*", to_handle, &redis, &action, &type, to_u64, &seed,
                          &hashes))
        return NULL;
    const bloomline_keys keys = bloomline_keys_typed_hashes(
        hashes.buf, (bloomline_key_type)type, seed, (size_t)hashes.len / sizeof(uint64_t));
    PyObject *bytes = new_words(action == ADD ? 0 : BLOOMLINE_BITMAP_WORDS(keys.count), &bitmap);
    if (bytes) {
        PyThreadState *thread = PyEval_SaveThread();
        const bloomline_status status = act((enum action)action, redis, keys, bitmap);
        PyEval_RestoreThread(thread);
        if (status != BLOOMLINE_OK) {
            Py_CLEAR(bytes);
            raise_for(redis, status);
        }
    }
    PyBuffer_Release(&hashes);
    return bytes;
}

NATIVE(redis_push) {
    bloomline_redis *redis;
    struct shared_filter *shared;
    if (!PyArg_ParseTuple(args, "O&O&", to_handle, &redis, to_filter, &shared)) return NULL;
    const struct use use = begin_reading(shared);
    const bloomline_status status = bloomline_redis_push(redis, use.filter);
    end_use(use);
    return status == BLOOMLINE_OK ? Py_NewRef(Py_None) : raise_for(redis, status);
}

NATIVE(redis_push_file) {
    bloomline_redis *redis;
    const char *path;
    if (!PyArg_ParseTuple(args, "O&y", to_handle, &redis, &path)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_push_file(redis, path);
    PyEval_RestoreThread(thread);
    if (status == BLOOMLINE_OK || status == BLOOMLINE_ERROR_IO) return none_or_raise(status, path);
    return raise_for(redis, status);
}

NATIVE(redis_pull) {
    bloomline_redis *redis;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &redis)) return NULL;
    bloomline_filter *filter;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_pull(redis, &filter, NULL);
    PyEval_RestoreThread(thread);
    return status == BLOOMLINE_OK ? wrap_filter(status, filter, NULL) : raise_for(redis, status);
}

NATIVE(redis_drop) {
    bloomline_redis *redis;
    if (!PyArg_ParseTuple(args, "O&", to_handle, &redis)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_redis_drop(redis);
    PyEval_RestoreThread(thread);
    return status == BLOOMLINE_OK ? Py_NewRef(Py_None) : raise_for(redis, status);
}

PyMethodDef redis_functions[] = {
    LISTED(redis_open),        LISTED(redis_create),     LISTED(redis_describe),
    LISTED(redis_estimate),    LISTED(redis_apply),      LISTED(redis_push),
    LISTED(redis_pull),        LISTED(redis_drop),       LISTED(redis_push_file),
    LISTED(redis_set_columns), LISTED(redis_watch_fill), {0}};
