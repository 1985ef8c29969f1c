/* Arrow's capsules: reading streams, and lending Python's buffers out as arrays. */
#include "native.h"

/* Arrow's specification fixes this definition. */
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

int to_column(PyObject *object, void *column) {
    struct column *made = column;
    PyObject *schema, *array;
    if (!PyArg_ParseTuple(object, "OO", &schema, &array) ||
        !(made->schema = PyCapsule_GetPointer(schema, "arrow_schema")) ||
        !(made->array = PyCapsule_GetPointer(array, "arrow_array")))
        return 0;
    made->rows = (size_t)made->array->length;
    if (made->schema->release && made->array->release && made->array->length >= 0) return 1;
    PyErr_SetString(PyExc_ValueError, "the Arrow array was already consumed");
    return 0;
}

static void drop_schema(PyObject *capsule) {
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, "arrow_schema");
    if (schema->release) schema->release(schema);
    free(schema);
}

static void drop_array(PyObject *capsule) {
    struct ArrowArray *array = PyCapsule_GetPointer(capsule, "arrow_array");
    if (array->release) array->release(array);
    free(array);
}

static PyObject *zeroed_capsule(size_t size, const char *name, PyCapsule_Destructor drop) {
    void *contents = calloc(1, size);
    if (!contents) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(contents, name, drop);
    if (!capsule) free(contents);
    return capsule;
}

/* A pair of capsules, whose structs are yet to be filled in. */
static PyObject *new_column(struct column *column) {
    PyObject *pair =
        Py_BuildValue("NN", zeroed_capsule(sizeof *column->schema, "arrow_schema", drop_schema),
                      zeroed_capsule(sizeof *column->array, "arrow_array", drop_array));
    if (!pair) return NULL;
    column->schema = PyCapsule_GetPointer(PyTuple_GetItem(pair, 0), "arrow_schema");
    column->array = PyCapsule_GetPointer(PyTuple_GetItem(pair, 1), "arrow_array");
    return pair;
}

/* ---- Streams ---- */

NATIVE(next_column) {
    PyObject *capsule;
    if (!PyArg_ParseTuple(args, "O", &capsule)) return NULL;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream) return NULL;
    if (!stream->release)
        return PyErr_Format(PyExc_ValueError, "the Arrow stream was already consumed");
    struct column column;
    PyObject *pair = new_column(&column);
    if (!pair) return NULL;

    PyThreadState *thread = PyEval_SaveThread(); /* the producer may run a whole query */
    int error = stream->get_schema(stream, column.schema);
    if (!error) error = stream->get_next(stream, column.array);
    PyEval_RestoreThread(thread);
    if (!error && column.array->release) return pair;

    Py_DECREF(pair);
    if (!error) Py_RETURN_NONE;
    const char *reason = stream->get_last_error(stream);
    return PyErr_Format(PyExc_OSError, "the Arrow stream failed: %s",
                        reason ? reason : strerror(error));
}

/* ---- Lending ---- */

enum { MOST_BUFFERS = 4 };

struct lent_schema {
    char format[24];
    struct ArrowSchema *pointers[BLOOMLINE_ARROW_MAX_FIELDS];
    struct ArrowSchema children[];
};

struct lent_array {
    Py_buffer views[MOST_BUFFERS];
    const void *buffers[MOST_BUFFERS];
    struct ArrowArray *pointers[BLOOMLINE_ARROW_MAX_FIELDS];
    struct ArrowArray children[];
};

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

/* Whoever took the array over may release it on any thread. */
static void release_array(struct ArrowArray *array) {
    struct lent_array *lent = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    const PyGILState_STATE state = PyGILState_Ensure();
    for (size_t i = 0; i < MOST_BUFFERS; i++) PyBuffer_Release(&lent->views[i]);
    PyGILState_Release(state);
    free(lent);
    array->release = NULL;
}

static bool start_lending(const struct column *column, const char *format, size_t fields) {
    struct lent_schema *schema = calloc(1, sizeof *schema + fields * sizeof *schema->children);
    struct lent_array *array = calloc(1, sizeof *array + fields * sizeof *array->children);
    if (!schema || !array) {
        free(schema);
        free(array);
        PyErr_NoMemory();
        return false;
    }
    snprintf(schema->format, sizeof schema->format, "%s", format);
    *column->schema = (struct ArrowSchema){.format = schema->format,
                                           .name = "",
                                           .flags = ARROW_FLAG_NULLABLE,
                                           .children = schema->pointers,
                                           .release = release_schema,
                                           .private_data = schema};
    *column->array = (struct ArrowArray){.buffers = array->buffers,
                                         .children = array->pointers,
                                         .release = release_array,
                                         .private_data = array};
    return true;
}

static bool lend_buffers(struct ArrowArray *array, PyObject *buffers) {
    struct lent_array *lent = array->private_data;
    array->n_buffers = PyTuple_Size(buffers);
    for (Py_ssize_t i = 0; i < array->n_buffers; i++) {
        PyObject *buffer = PyTuple_GetItem(buffers, i);
        if (buffer != Py_None && PyObject_GetBuffer(buffer, &lent->views[i], PyBUF_SIMPLE) < 0)
            return false;
        lent->buffers[i] = lent->views[i].buf;
    }
    array->null_count = array->n_buffers == 0 || lent->buffers[0] ? -1 : 0;
    return true;
}

static bool move_fields(const struct column *parent, PyObject *fields) {
    struct lent_schema *schema = parent->schema->private_data;
    struct lent_array *array = parent->array->private_data;
    for (Py_ssize_t i = 0; i < PyList_Size(fields); i++) {
        struct column field;
        if (!to_column(PyList_GetItem(fields, i), &field)) return false;
        *(schema->pointers[i] = &schema->children[i]) = *field.schema;
        *(array->pointers[i] = &array->children[i]) = *field.array;
        field.schema->release = NULL;
        field.array->release = NULL;
        parent->schema->n_children = parent->array->n_children = i + 1;
    }
    return true;
}

NATIVE(lend) {
    const char *format;
    Py_ssize_t rows;
    PyObject *buffers, *fields;
    if (!PyArg_ParseTuple(args, "snO!O!", &format, &rows, &PyTuple_Type, &buffers, &PyList_Type,
                          &fields))
        return NULL;
    if (PyTuple_Size(buffers) > MOST_BUFFERS || PyList_Size(fields) > BLOOMLINE_ARROW_MAX_FIELDS)
        return raise_status(BLOOMLINE_ERROR_LIMIT, "a key has from 1 to 32 columns", NULL);
    struct column column;
    PyObject *pair = new_column(&column);
    if (pair && start_lending(&column, format, (size_t)PyList_Size(fields)) &&
        lend_buffers(column.array, buffers) && move_fields(&column, fields)) {
        column.array->length = rows;
        return pair;
    }
    Py_XDECREF(pair);
    return NULL;
}

/* ---- Strings that are UUIDs ---- */

const char uuid_text_metadata[] = "\1\0\0\0"
                                  "\24\0\0\0ARROW:extension:name"
                                  "\23\0\0\0" BLOOMLINE_ARROW_UUID_TEXT;
_Static_assert(sizeof BLOOMLINE_ARROW_UUID_TEXT == 023 + 1, "the metadata has the name's size");

/* A schema's members belong to its producer, so the marks go on copies. */
struct marked_schema {
    struct ArrowSchema original;
    struct ArrowSchema *pointers[BLOOMLINE_ARROW_MAX_FIELDS];
    struct ArrowSchema children[BLOOMLINE_ARROW_MAX_FIELDS];
};

static void release_marked(struct ArrowSchema *schema) {
    struct marked_schema *marked = schema->private_data;
    if (marked) marked->original.release(&marked->original);
    free(marked);
    schema->release = NULL;
}

static void mark(struct ArrowSchema *copy, bool is_uuid, struct marked_schema *owned) {
    if (is_uuid && *copy->format != 'w') copy->metadata = uuid_text_metadata;
    copy->release = release_marked;
    copy->private_data = owned;
}

/* Takes a byte for each field of a struct, or one for any other array. */
NATIVE(mark_uuids) {
    struct column column;
    const char *chosen;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(args, "O&y#", to_column, &column, &chosen, &count)) return NULL;
    struct ArrowSchema *schema = column.schema;
    if (schema->n_children > BLOOMLINE_ARROW_MAX_FIELDS) Py_RETURN_NONE; /* it will be refused */
    struct marked_schema *marked = malloc(sizeof *marked);
    if (!marked) return PyErr_NoMemory();
    marked->original = *schema;
    for (int64_t i = 0; i < schema->n_children; i++) {
        *(marked->pointers[i] = &marked->children[i]) = *schema->children[i];
        mark(marked->pointers[i], i < count && chosen[i], NULL);
    }
    schema->children = marked->pointers;
    mark(schema, schema->n_children == 0 && *chosen, marked);
    Py_RETURN_NONE;
}

/* ---- What a column holds ---- */

NATIVE(rows) {
    struct column column;
    return PyArg_ParseTuple(args, "O&", to_column, &column) ? PyLong_FromSize_t(column.rows) : NULL;
}

/* The key type that suits the column, and the columns that a filter of it would record. */
NATIVE(suggest_key_type) {
    struct column column;
    if (!PyArg_ParseTuple(args, "O&", to_column, &column)) return NULL;
    bloomline_key_type type;
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        bloomline_arrow_key_type(column.schema, column.array, &type, &report);
    PyEval_RestoreThread(thread);
    return status == BLOOMLINE_OK ? Py_BuildValue("is", (int)type, report.columns)
                                  : raise_for_column(status, &report);
}

NATIVE(hash_column) {
    struct column column;
    bloomline_info rule;
    unsigned flags;
    uint64_t *hashes, *hashed;
    if (!PyArg_ParseTuple(args, "O&O&I", to_column, &column, to_rule, &rule, &flags)) return NULL;
    PyObject *hash_bytes = new_words(column.rows, &hashes);
    PyObject *bitmap = hash_bytes ? new_words(BLOOMLINE_BITMAP_WORDS(column.rows), &hashed) : NULL;
    PyObject *result = NULL;
    if (bitmap) {
        bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
        PyThreadState *thread = PyEval_SaveThread();
        const bloomline_status status = bloomline_arrow_hash_for(&rule, column.schema, column.array,
                                                                 flags, hashes, hashed, &report);
        PyEval_RestoreThread(thread);
        result = status == BLOOMLINE_OK
                     ? Py_BuildValue("OnOnN", hash_bytes, (Py_ssize_t)report.count, bitmap,
                                     (Py_ssize_t)report.rounded, PyBool_FromLong(report.respell))
                     : raise_for_column(status, &report);
    }
    Py_XDECREF(hash_bytes);
    Py_XDECREF(bitmap);
    return result;
}

PyObject *words_for_texts(const struct column *column, size_t word_count, text_call *call,
                          const void *context) {
    uint64_t *words;
    PyObject *bytes = new_words(word_count, &words);
    if (!bytes) return NULL;
    bloomline_arrow_report report = BLOOMLINE_ARROW_REPORT_INIT;
    report.reason = bloomline_status_text(BLOOMLINE_ERROR_MEMORY);
    PyThreadState *thread = PyEval_SaveThread();
    const void **starts = (const void **)calloc(column->rows + 1, sizeof *starts);
    size_t *sizes = calloc(column->rows + 1, sizeof *sizes);
    const bloomline_status read =
        starts && sizes
            ? bloomline_arrow_texts(column->schema, column->array, starts, sizes, NULL, &report)
            : BLOOMLINE_ERROR_MEMORY;
    const bloomline_status status =
        read == BLOOMLINE_OK ? call(context, starts, sizes, column->rows, words) : read;
    free((void *)starts);
    free(sizes);
    PyEval_RestoreThread(thread);
    if (read == BLOOMLINE_OK) return bytes_or_raise(status, bytes);
    Py_DECREF(bytes);
    return raise_for_column(read, &report);
}

PyMethodDef array_functions[] = {
    LISTED(next_column), LISTED(lend),        LISTED(rows), LISTED(suggest_key_type),
    LISTED(mark_uuids),  LISTED(hash_column), {0}};
