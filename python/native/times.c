/* Python's dates and times, which its stable interface has no calls for. */
#include "native.h"

static PyObject *date_epoch, *naive_epoch, *zoned_epoch;
static PyObject *days, *seconds, *microseconds, *tzinfo;

bool prepare_times(void) {
    PyObject *module = PyImport_ImportModule("datetime");
    PyObject *utc = module ? PyObject_GetAttrString(module, "UTC") : NULL;
    const bool prepared =
        utc && (date_epoch = PyObject_CallMethod(module, "date", "iii", 1970, 1, 1)) &&
        (naive_epoch = PyObject_CallMethod(module, "datetime", "iii", 1970, 1, 1)) &&
        (zoned_epoch =
             PyObject_CallMethod(module, "datetime", "iiiiiiiO", 1970, 1, 1, 0, 0, 0, 0, utc)) &&
        (days = PyUnicode_InternFromString("days")) &&
        (seconds = PyUnicode_InternFromString("seconds")) &&
        (microseconds = PyUnicode_InternFromString("microseconds")) &&
        (tzinfo = PyUnicode_InternFromString("tzinfo"));
    Py_XDECREF(utc);
    Py_XDECREF(module);
    return prepared;
}

static int64_t part_of(PyObject *duration, PyObject *name) {
    PyObject *part = PyObject_GetAttr(duration, name);
    const int64_t value = part ? PyLong_AsLongLong(part) : 0;
    Py_XDECREF(part);
    return value;
}

bool is_datetime(PyObject *object) {
    return PyObject_TypeCheck(object, Py_TYPE(naive_epoch));
}

bool has_zone(PyObject *datetime) {
    PyObject *zone = PyObject_GetAttr(datetime, tzinfo);
    const bool has = zone && zone != Py_None;
    Py_XDECREF(zone);
    return has;
}

const char *read_time(PyObject *object, int64_t *ticks) {
    PyObject *epoch = date_epoch;
    if (Py_TYPE(object) == Py_TYPE(naive_epoch))
        epoch = has_zone(object) ? zoned_epoch : naive_epoch;
    if (Py_TYPE(object) != Py_TYPE(epoch)) return NULL;
    PyObject *since = PyNumber_Subtract(object, epoch);
    if (!since) { /* its zone has no offset */
        PyErr_Clear();
        return NULL;
    }
    *ticks = (part_of(since, days) * 86400 + part_of(since, seconds)) * 1000000 +
             part_of(since, microseconds);
    Py_DECREF(since);
    return epoch == zoned_epoch ? "tsu:UTC" : "tsu:";
}
