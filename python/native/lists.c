/* Lays out the commonest Python lists, and NumPy's padded strings, as Arrow's buffers. */
#include "native.h"

#include <math.h>

#include "support/bitmap.h"
#include "support/vector.h"

struct packing {
    const char *format; /* Arrow's; NULL until the first key */
    uint64_t *validity;
    uint64_t *words; /* integers, ticks, or offsets into `data` */
    struct blm_vector data;
    bool has_nulls;
};

static bool holds_texts(const struct packing *packing) {
    return *packing->format == 'U' || *packing->format == 'Z';
}

static bool pack_text(struct packing *packing, PyObject *item, bool is_string) {
    if (packing->format && !holds_texts(packing)) return false;
    if (is_string || !packing->format) packing->format = is_string ? "U" : "Z";
    Py_ssize_t size = is_string ? 0 : PyBytes_Size(item);
    const char *text = is_string ? PyUnicode_AsUTF8AndSize(item, &size) : PyBytes_AsString(item);
    return text && (blm_vector_append(&packing->data, text, (size_t)size) || PyErr_NoMemory());
}

static bool pack_word(struct packing *packing, const char *format, int64_t word, size_t row) {
    if (!packing->format) packing->format = format;
    packing->words[row] = (uint64_t)word;
    return format && (packing->format == format || strcmp(packing->format, format) == 0);
}

static bool pack_integer(struct packing *packing, PyObject *item, size_t row) {
    int overflow;
    const int64_t value = PyLong_AsLongLongAndOverflow(item, &overflow);
    return !overflow && pack_word(packing, "l", value, row);
}

static bool pack_time(struct packing *packing, PyObject *item, size_t row) {
    int64_t ticks = 0;
    const char *format = read_time(item, &ticks);
    return pack_word(packing, format, ticks, row);
}

/* False for an item that Python must convert first, or with an exception. */
static bool pack_item(struct packing *packing, PyObject *item, size_t row) {
    bool packed = true;
    if (PyLong_CheckExact(item)) {
        packed = pack_integer(packing, item, row);
    } else if (PyUnicode_CheckExact(item) || PyUnicode_Check(item)) {
        packed = pack_text(packing, item, true);
    } else if (PyBytes_Check(item)) {
        packed = pack_text(packing, item, false);
    } else if (item == Py_None || (PyFloat_CheckExact(item) && isnan(PyFloat_AsDouble(item)))) {
        blm_clear_bit(packing->validity, row);
        packing->has_nulls = true;
    } else {
        packed = pack_time(packing, item, row);
    }
    packing->words[row + 1] = packing->data.size;
    return packed;
}

static PyObject *pack_items(struct packing *packing, PyObject *list, size_t rows,
                            PyObject *validity, PyObject *words) {
    blm_bitmap_set_from(packing->validity, 0, rows);
    packing->words[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        PyObject *item = PyList_GetItem(list, (Py_ssize_t)row);
        if (!item || !pack_item(packing, item, row))
            return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    }
    if (!packing->has_nulls) validity = Py_None;
    if (!packing->format) return Py_BuildValue("s()", "n");
    if (!holds_texts(packing)) return Py_BuildValue("s(OO)", packing->format, validity, words);
    return Py_BuildValue("s(OOy#)", packing->format, validity, words, packing->data.data,
                         (Py_ssize_t)packing->data.size);
}

NATIVE(pack_list) {
    PyObject *list;
    if (!PyArg_ParseTuple(args, "O!", &PyList_Type, &list)) return NULL;
    const size_t rows = (size_t)PyList_Size(list);
    struct packing packing = {0};
    PyObject *validity = new_words(BLOOMLINE_BITMAP_WORDS(rows), &packing.validity);
    PyObject *words = validity ? new_words(rows + 1, &packing.words) : NULL;
    PyObject *result = words ? pack_items(&packing, list, rows, validity, words) : NULL;
    Py_XDECREF(validity);
    Py_XDECREF(words);
    free(packing.data.data);
    return result;
}

/* Makes a string view of each row without the NULs at its end, as NumPy reads it. */
static void view_padded(const char *rows, size_t count, size_t width, char *views) {
    for (size_t row = 0; row < count; row++, views += 16) {
        const char *text = rows + row * width;
        size_t size = width;
        while (size >= 8 && blm_load64(text + size - 8) == 0) size -= 8;
        while (size > 0 && text[size - 1] == 0) size--;
        blm_store64(views, size);
        blm_store64(views + 8, size > 12 ? row * width << 32 : 0);
        if (size > 12)
            memcpy(views + 4, text, 4);
        else
            memcpy(views + 4, text, size);
    }
}

NATIVE(view_padded) {
    Py_buffer rows;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(args, "y*n", &rows, &width)) return NULL;
    uint64_t *words = NULL;
    PyObject *views = width > 0 && rows.len <= INT32_MAX
                          ? new_words(2 * (size_t)(rows.len / width), &words)
                          : raise_status(BLOOMLINE_ERROR_LIMIT, NULL, NULL);
    if (words) {
        PyThreadState *thread = PyEval_SaveThread();
        view_padded(rows.buf, (size_t)(rows.len / width), (size_t)width, (char *)words);
        PyEval_RestoreThread(thread);
    }
    PyBuffer_Release(&rows);
    return views;
}

/* Whether the bytes have a control that text has no use for, and whether any is past ASCII. */
NATIVE(survey_bytes) {
    Py_buffer bytes;
    if (!PyArg_ParseTuple(args, "y*", &bytes)) return NULL;
    const uint8_t *next = bytes.buf;
    uint8_t controls = 0, all = 0;
    for (Py_ssize_t i = 0; i < bytes.len; i++) {
        controls |= (uint8_t)(((uint8_t)(next[i] - 1) < 8) | ((uint8_t)(next[i] - 14) < 13));
        all |= next[i];
    }
    PyBuffer_Release(&bytes);
    return Py_BuildValue("NN", PyBool_FromLong(controls), PyBool_FromLong(all >> 7));
}

PyMethodDef list_functions[] = {LISTED(pack_list), LISTED(view_padded), LISTED(survey_bytes), {0}};
