/* Blocklists. One never changes, so threads share it with no lock. */
#include "native.h"

#include "bloomline/blocklist.h"

static const char blocklist_name[] = "bloomline.blocklist";
static const char builder_name[] = "bloomline.builder";

static void drop_blocklist(PyObject *capsule) {
    bloomline_blocklist_free(PyCapsule_GetPointer(capsule, blocklist_name));
}

static PyObject *wrap_blocklist(bloomline_status status, bloomline_blocklist *blocklist,
                                const char *path) {
    if (status != BLOOMLINE_OK) return raise_status(status, NULL, path);
    PyObject *capsule = PyCapsule_New(blocklist, blocklist_name, drop_blocklist);
    if (!capsule) bloomline_blocklist_free(blocklist);
    return capsule;
}

static int to_blocklist(PyObject *object, void *blocklist) {
    return (*(void **)blocklist = PyCapsule_GetPointer(object, blocklist_name)) != NULL;
}

/* ---- Files ---- */

NATIVE(blocklist_load) {
    const char *path;
    int mapped;
    if (!PyArg_ParseTuple(args, "yp", &path, &mapped)) return NULL;
    bloomline_blocklist *blocklist;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        (mapped ? bloomline_blocklist_map : bloomline_blocklist_load)(&blocklist, path, NULL);
    PyEval_RestoreThread(thread);
    return wrap_blocklist(status, blocklist, path);
}

NATIVE(blocklist_from_bytes) {
    const char *saved;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "y#", &saved, &size)) return NULL;
    bloomline_blocklist *blocklist;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        bloomline_blocklist_load_buffer(&blocklist, saved, (size_t)size, NULL);
    PyEval_RestoreThread(thread);
    return wrap_blocklist(status, blocklist, NULL);
}

NATIVE(blocklist_save) {
    bloomline_blocklist *blocklist;
    const char *path;
    if (!PyArg_ParseTuple(args, "O&y", to_blocklist, &blocklist, &path)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_blocklist_save(blocklist, path);
    PyEval_RestoreThread(thread);
    return none_or_raise(status, path);
}

/* ---- Checking ---- */

static bloomline_status check_texts(const void *blocklist, const void *const *starts,
                                    const size_t *sizes, size_t count, uint64_t *bitmap) {
    return bloomline_blocklist_check_texts(blocklist, starts, sizes, count, bitmap, NULL);
}

NATIVE(blocklist_check) {
    bloomline_blocklist *blocklist;
    struct column column;
    if (!PyArg_ParseTuple(args, "O&O&", to_blocklist, &blocklist, to_column, &column)) return NULL;
    return words_for_texts(&column, BLOOMLINE_BITMAP_WORDS(column.rows), check_texts, blocklist);
}

NATIVE(blocklist_check_ipv4) {
    bloomline_blocklist *blocklist;
    Py_buffer addresses;
    if (!PyArg_ParseTuple(args, "O&y*", to_blocklist, &blocklist, &addresses)) return NULL;
    const size_t count = (size_t)addresses.len / sizeof(uint32_t);
    uint64_t *bitmap;
    PyObject *bytes = new_words(BLOOMLINE_BITMAP_WORDS(count), &bitmap);
    if (bytes) {
        PyThreadState *thread = PyEval_SaveThread();
        const bloomline_status status =
            bloomline_blocklist_check_ipv4(blocklist, addresses.buf, count, bitmap, NULL);
        PyEval_RestoreThread(thread);
        bytes = bytes_or_raise(status, bytes);
    }
    PyBuffer_Release(&addresses);
    return bytes;
}

NATIVE(blocklist_match) {
    bloomline_blocklist *blocklist;
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "O&s#", to_blocklist, &blocklist, &text, &size)) return NULL;
    uint64_t listed;
    bloomline_entry_id entry;
    const bloomline_status status = bloomline_blocklist_check_texts(
        blocklist, &(const void *){text}, &(size_t){(size_t)size}, 1, &listed, &entry);
    if (status != BLOOMLINE_OK) return raise_status(status, NULL, NULL);
    if (!listed) Py_RETURN_NONE;
    char entry_text[BLOOMLINE_ENTRY_TEXT_SIZE];
    bloomline_blocklist_entry_text(blocklist, entry, entry_text, sizeof entry_text);
    return Py_BuildValue("yy", entry_text, bloomline_blocklist_entry_list(blocklist, entry));
}

NATIVE(blocklist_lists_of) {
    bloomline_blocklist *blocklist;
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "O&s#", to_blocklist, &blocklist, &text, &size)) return NULL;
    size_t count, *lists = PyMem_Malloc(BLOOMLINE_MAX_LISTS * sizeof *lists);
    if (!lists) return PyErr_NoMemory();
    const bloomline_status status = bloomline_blocklist_lists_of(
        blocklist, text, (size_t)size, lists, BLOOMLINE_MAX_LISTS, &count);
    PyObject *names =
        status == BLOOMLINE_OK ? PyList_New((Py_ssize_t)count) : raise_status(status, NULL, NULL);
    for (size_t i = 0; names && i < count; i++) {
        PyObject *name = PyBytes_FromString(bloomline_blocklist_list_name(blocklist, lists[i]));
        if (!name || PyList_SetItem(names, (Py_ssize_t)i, name) != 0) Py_CLEAR(names);
    }
    PyMem_Free(lists);
    return names;
}

/* ---- Listing ---- */

struct listing {
    const bloomline_blocklist *blocklist;
    PyObject *entries;
};

static bloomline_status list_entry(void *context, const bloomline_entry *entry) {
    const struct listing *listing = context;
    PyObject *item = Py_BuildValue("y#yN", entry->text, (Py_ssize_t)entry->text_size,
                                   bloomline_blocklist_list_name(listing->blocklist, entry->list),
                                   PyBool_FromLong(entry->allows));
    const bool appended = item && PyList_Append(listing->entries, item) == 0;
    Py_XDECREF(item);
    return appended ? BLOOMLINE_OK : BLOOMLINE_ERROR_MEMORY;
}

NATIVE(blocklist_entries) {
    struct listing listing;
    if (!PyArg_ParseTuple(args, "O&", to_blocklist, &listing.blocklist) ||
        !(listing.entries = PyList_New(0)))
        return NULL;
    const bloomline_status status =
        bloomline_blocklist_each_entry(listing.blocklist, list_entry, &listing);
    if (status == BLOOMLINE_OK) return listing.entries;
    Py_DECREF(listing.entries);
    return PyErr_Occurred() ? NULL : raise_status(status, NULL, NULL);
}

/* ---- Compiling. Python keeps each builder to one call, and so to one thread. ---- */

static void drop_builder(PyObject *capsule) {
    bloomline_blocklist_builder_free(PyCapsule_GetPointer(capsule, builder_name));
}

static int to_builder(PyObject *object, void *builder) {
    return (*(void **)builder = PyCapsule_GetPointer(object, builder_name)) != NULL;
}

NATIVE(builder_create) {
    if (!PyArg_ParseTuple(args, "")) return NULL;
    bloomline_blocklist_builder *builder;
    const bloomline_status status = bloomline_blocklist_builder_create(&builder);
    if (status != BLOOMLINE_OK) return raise_status(status, NULL, NULL);
    PyObject *capsule = PyCapsule_New(builder, builder_name, drop_builder);
    if (!capsule) bloomline_blocklist_builder_free(builder);
    return capsule;
}

static void pass_notice(void *callback, const bloomline_notice *notice) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result =
        PyErr_Occurred() ? NULL
                         : PyObject_CallFunction(callback, "ikyy#", (int)notice->kind, notice->line,
                                                 notice->reason, notice->text ? notice->text : "",
                                                 (Py_ssize_t)notice->text_size);
    Py_XDECREF(result);
    PyGILState_Release(state);
}

/* With no text, the name is the path of the list. Each column ends in a NUL. */
NATIVE(builder_add) {
    enum { MOST_COLUMNS = 16 };
    bloomline_blocklist_builder *builder;
    const char *name, *text, *names, *columns[MOST_COLUMNS + 1];
    Py_ssize_t size, names_size;
    unsigned flags;
    bloomline_list_options options = BLOOMLINE_LIST_OPTIONS_INIT;
    if (!PyArg_ParseTuple(args, "O&yz#y#IO", to_builder, &builder, &name, &text, &size, &names,
                          &names_size, &flags, &options.context))
        return NULL;
    options.flags = BLOOMLINE_LIST_MAY_BE_EMPTY | flags;
    options.columns = columns;
    for (const char *at = names; at < names + names_size && options.column_count <= MOST_COLUMNS;
         at += strlen(at) + 1)
        columns[options.column_count++] = at;
    options.notify = pass_notice;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status =
        text ? bloomline_blocklist_add_text(builder, name, text, (size_t)size, &options)
             : bloomline_blocklist_add_file(builder, name, &options);
    PyEval_RestoreThread(thread);
    return PyErr_Occurred() ? NULL : none_or_raise(status, name);
}

NATIVE(builder_build) {
    bloomline_blocklist_builder *builder;
    bloomline_blocklist_build_options options = BLOOMLINE_BLOCKLIST_BUILD_OPTIONS_INIT;
    if (!PyArg_ParseTuple(args, "O&d", to_builder, &builder, &options.fpr)) return NULL;
    bloomline_blocklist *blocklist;
    PyThreadState *thread = PyEval_SaveThread();
    const bloomline_status status = bloomline_blocklist_build(&blocklist, builder, &options);
    PyEval_RestoreThread(thread);
    return wrap_blocklist(status, blocklist, NULL);
}

PyMethodDef blocklist_functions[] = {
    LISTED(blocklist_load),     LISTED(blocklist_from_bytes), LISTED(blocklist_save),
    LISTED(blocklist_check),    LISTED(blocklist_check_ipv4), LISTED(blocklist_match),
    LISTED(blocklist_lists_of), LISTED(blocklist_entries),    LISTED(builder_create),
    LISTED(builder_add),        LISTED(builder_build),        {0}};
