/* One key at a time. That takes less time than letting go of the GIL, so nothing here waits for a
 * lock. Whatever is unusual, errors included, is left to the calls on columns. */
#include "shared.h"

#include <math.h>

enum { LEFT = -1 }; /* in place of an answer */

/* ---- A key as an Arrow array of one row ---- */

struct cell {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[3];
    int64_t words[2];
    PyObject *spelt; /* or NULL */
};

static PyObject *uuid_type, *numpy_time, *numpy_integer;
static PyObject *dtype_name, *str_name, *asm8_name;

static PyObject *import_from(const char *module_name, const char *name) {
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *found = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return found;
}

bool prepare_single_keys(void) {
    return (uuid_type = import_from("uuid", "UUID")) &&
           (numpy_time = import_from("numpy", "datetime64")) &&
           (numpy_integer = import_from("numpy", "integer")) &&
           (dtype_name = PyUnicode_InternFromString("dtype")) &&
           (str_name = PyUnicode_InternFromString("str")) &&
           (asm8_name = PyUnicode_InternFromString("asm8"));
}

static void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

static void start_cell(struct cell *cell) {
    *cell = (struct cell){
        .schema = {.release = keep_schema},
        .array = {.length = 1, .n_buffers = 3, .buffers = cell->buffers, .release = keep_array},
        .buffers = {NULL, cell->words}};
}

static const char *bytes_of(PyObject *text, Py_ssize_t *size) {
    if (PyUnicode_CheckExact(text) || !PyBytes_Check(text))
        return PyUnicode_AsUTF8AndSize(text, size);
    *size = PyBytes_Size(text);
    return PyBytes_AsString(text);
}

/* Each of these returns the format, or NULL. */

static const char *read_text(struct cell *cell, PyObject *text) {
    Py_ssize_t size;
    if (!(cell->buffers[2] = bytes_of(text, &size))) return NULL;
    cell->words[1] = size;
    return PyBytes_Check(text) ? "Z" : "U";
}

static const char *read_integer(struct cell *cell, PyObject *integer) {
    int overflow;
    cell->words[0] = PyLong_AsLongLongAndOverflow(integer, &overflow);
    return overflow || PyErr_Occurred() ? NULL : "l";
}

static const char *read_float(struct cell *cell, double number) {
    memcpy(cell->words, &number, sizeof number);
    return fabs(number) < 0x1p53 ? "g" : NULL; /* a larger one needs a warning */
}

static const char *read_numpy_time(struct cell *cell, PyObject *time, bool zoned) {
    static const char *const units[][3] = {{"<M8[ns]", "tsn:", "tsn:UTC"},
                                           {"<M8[us]", "tsu:", "tsu:UTC"},
                                           {"<M8[ms]", "tsm:", "tsm:UTC"},
                                           {"<M8[s]", "tss:", "tss:UTC"},
                                           {"<M8[D]", "tdD", NULL}};
    Py_buffer ticks;
    if (PyObject_GetBuffer(time, &ticks, PyBUF_SIMPLE) < 0) return NULL;
    memcpy(cell->words, ticks.buf, sizeof *cell->words);
    PyBuffer_Release(&ticks);
    PyObject *dtype = PyObject_GetAttr(time, dtype_name);
    cell->spelt = dtype ? PyObject_GetAttr(dtype, str_name) : NULL;
    Py_XDECREF(dtype);
    const char *unit = cell->spelt ? PyUnicode_AsUTF8AndSize(cell->spelt, NULL) : NULL;
    if (!unit || cell->words[0] == INT64_MIN) return NULL; /* NaT */
    if (strchr(unit, 'D') && llabs(cell->words[0]) > INT32_MAX) return NULL;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i][0]) == 0) return units[i][1 + zoned];
    return NULL;
}

static const char *read_pandas_time(struct cell *cell, PyObject *key) {
    PyObject *time = PyObject_GetAttr(key, asm8_name);
    const char *format = time && (PyObject *)Py_TYPE(time) == numpy_time
                             ? read_numpy_time(cell, time, has_zone(key))
                             : NULL;
    Py_XDECREF(time);
    return format;
}

static const char *read_value(struct cell *cell, PyObject *key) {
    if (PyLong_Check(key)) return read_integer(cell, key);
    if (PyUnicode_Check(key) || PyBytes_Check(key)) return read_text(cell, key);
    if (PyFloat_Check(key)) return read_float(cell, PyFloat_AsDouble(key));
    const char *format = read_time(key, cell->words);
    if (format) return format;
    if (is_datetime(key)) return read_pandas_time(cell, key);
    if ((PyObject *)Py_TYPE(key) == numpy_time) return read_numpy_time(cell, key, false);
    if (PyObject_TypeCheck(key, (PyTypeObject *)numpy_integer)) return read_integer(cell, key);
    if ((PyObject *)Py_TYPE(key) != uuid_type || !(cell->spelt = PyObject_Str(key))) return NULL;
    cell->schema.metadata = uuid_text_metadata;
    return read_text(cell, cell->spelt);
}

/* ---- Asking ---- */

static bool begin_one(struct shared_filter *shared, enum action action) {
    if (!try_lock(shared, action != CONTAINS)) return false;
    if (action == CONTAINS || shared->watch.room) return true;
    pthread_rwlock_unlock(&shared->lock);
    return false;
}

static int end_one(struct shared_filter *shared, enum action action, int answer) {
    if (answer != LEFT && (action == ADD || action == TEST_AND_ADD)) note_added(shared, 1);
    pthread_rwlock_unlock(&shared->lock);
    return answer;
}

static int use_cell(struct shared_filter *shared, enum action action, struct cell *cell,
                    bool is_tuple) {
    if (!begin_one(shared, action)) return LEFT;
    /* An add may have to give a filter its type, and a tuple is a column to all other filters. */
    const bool suits = shared->type && is_tuple == (shared->type == BLOOMLINE_KEY_TUPLE);
    const struct column column = {&cell->schema, &cell->array, 1};
    uint64_t answer = 0;
    const bool done =
        suits && act_on_column(action, shared->filter, &column, &answer, NULL) == BLOOMLINE_OK;
    return end_one(shared, action, done ? (int)answer : LEFT);
}

static int use_value(struct shared_filter *shared, enum action action, PyObject *key) {
    struct cell cell;
    start_cell(&cell);
    cell.schema.format = read_value(&cell, key);
    const int answer = cell.schema.format ? use_cell(shared, action, &cell, false) : LEFT;
    Py_XDECREF(cell.spelt);
    return answer;
}

static int use_tuple(struct shared_filter *shared, enum action action, PyObject *key) {
    const Py_ssize_t width = PyTuple_Size(key);
    if (width < 2 || width > BLOOMLINE_ARROW_MAX_FIELDS) return LEFT;
    struct cell whole, cells[BLOOMLINE_ARROW_MAX_FIELDS];
    struct ArrowSchema *schemas[BLOOMLINE_ARROW_MAX_FIELDS];
    struct ArrowArray *arrays[BLOOMLINE_ARROW_MAX_FIELDS];
    Py_ssize_t count = 0;
    bool is_read = true;
    for (; count < width && is_read; count++) {
        struct cell *cell = &cells[count];
        start_cell(cell);
        schemas[count] = &cell->schema;
        arrays[count] = &cell->array;
        cell->schema.format = read_value(cell, PyTuple_GetItem(key, count));
        is_read = cell->schema.format;
    }
    start_cell(&whole);
    whole.schema.format = "+s";
    whole.schema.n_children = whole.array.n_children = width;
    whole.schema.children = schemas;
    whole.array.children = arrays;
    const int answer = is_read ? use_cell(shared, action, &whole, true) : LEFT;
    while (count--) Py_XDECREF(cells[count].spelt);
    return answer;
}

/* The commonest keys need no array. */

static int use_integer(struct shared_filter *shared, enum action action, PyObject *key) {
    int overflow;
    const uint64_t value = (uint64_t)PyLong_AsLongLongAndOverflow(key, &overflow);
    if (overflow || shared->type != BLOOMLINE_KEY_INT || action > ADD) return LEFT;
    if (action == CONTAINS) return bloomline_contains_u64(shared->filter, value);
    return bloomline_add_u64(shared->filter, value) == BLOOMLINE_OK ? 0 : LEFT;
}

static int use_text(struct shared_filter *shared, enum action action, PyObject *key) {
    if (shared->type > BLOOMLINE_KEY_NOCASE || action == REMOVE) return LEFT;
    Py_ssize_t size;
    const char *text = bytes_of(key, &size);
    if (!text) return LEFT;
    if (action == CONTAINS) return bloomline_contains(shared->filter, text, (size_t)size);
    bool seen = false;
    const bloomline_status status =
        action == ADD ? bloomline_add(shared->filter, text, (size_t)size)
                      : bloomline_test_and_add(shared->filter, text, (size_t)size, &seen);
    return status == BLOOMLINE_OK ? seen : LEFT;
}

static int use_key(struct shared_filter *shared, enum action action, PyObject *key) {
    const bool is_integer = PyLong_CheckExact(key);
    if (is_integer || PyUnicode_CheckExact(key) || PyBytes_CheckExact(key)) {
        if (!begin_one(shared, action)) return LEFT;
        const int answer =
            end_one(shared, action, (is_integer ? use_integer : use_text)(shared, action, key));
        if (answer != LEFT || PyErr_Occurred()) return answer;
    }
    return (PyTuple_Check(key) ? use_tuple : use_value)(shared, action, key);
}

static PyObject *native_try_one(PyObject *Py_UNUSED(module), PyObject *const *args,
                                Py_ssize_t count) {
    struct shared_filter *shared;
    if (count != 3) return PyErr_Format(PyExc_TypeError, "try_one takes three arguments");
    if (!to_filter(args[0], (void *)&shared)) return NULL;
    const int answer = use_key(shared, (enum action)PyLong_AsLong(args[1]), args[2]);
    if (answer != LEFT) return PyBool_FromLong(answer);
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
    PyErr_Clear();
    Py_RETURN_NONE;
}

PyMethodDef single_functions[] = {
    {"try_one", (PyCFunction)(void (*)(void))native_try_one, METH_FASTCALL, NULL}, {0}};
