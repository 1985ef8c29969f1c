#include "bloomline.h"

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *bloomline_version(void) {
    return VERSION_TEXT(BLOOMLINE_VERSION_MAJOR, BLOOMLINE_VERSION_MINOR, BLOOMLINE_VERSION_PATCH);
}

const char *bloomline_status_text(bloomline_status status) {
    static const char *const texts[] = {
        [BLOOMLINE_OK] = "success",
        [BLOOMLINE_ERROR_ARGUMENT] = "invalid argument",
        [BLOOMLINE_ERROR_OUT_OF_REACH] = "that error rate is out of reach for that many keys",
        [BLOOMLINE_ERROR_MEMORY] = "not enough memory",
        [BLOOMLINE_ERROR_IO] = "input or output failed",
        [BLOOMLINE_ERROR_FORMAT] = "not a Bloomline file of the expected type",
        [BLOOMLINE_ERROR_VERSION] = "unknown format version; a later Bloomline may read it",
        [BLOOMLINE_ERROR_TRUNCATED] = "the file is truncated",
        [BLOOMLINE_ERROR_CORRUPT] = "the file is corrupt: a checksum or a field is wrong",
        [BLOOMLINE_ERROR_KERNEL] = "unknown kernel, or one that this CPU lacks",
        [BLOOMLINE_ERROR_UNSUPPORTED] = "not supported by this kind of filter or this build",
        [BLOOMLINE_ERROR_MISMATCH] = "the kinds, sizes, seeds or key types differ",
        [BLOOMLINE_ERROR_READ_ONLY] = "the filter is read-only",
        [BLOOMLINE_ERROR_FULL] = "the filter is full",
        [BLOOMLINE_ERROR_TOO_MANY_COPIES] = "too many copies of one key",
        [BLOOMLINE_ERROR_LIMIT] = "input past a limit",
        [BLOOMLINE_ERROR_INPUT] = "input not understood",
        [BLOOMLINE_ERROR_CONNECTION] = "the connection failed",
        [BLOOMLINE_ERROR_TIMEOUT] = "timed out",
        [BLOOMLINE_ERROR_DENIED] = "access denied",
        [BLOOMLINE_ERROR_SERVER] = "the server reported a fault",
        [BLOOMLINE_ERROR_NOT_FOUND] = "no such filter",
        [BLOOMLINE_ERROR_DATA_LOST] = "part of the filter is lost",
        [BLOOMLINE_ERROR_CONFLICT] = "another client changed the filter",
        [BLOOMLINE_ERROR_KEY_TYPE] = "a key is not of the filter's key type",
        [BLOOMLINE_ERROR_WASTEFUL] =
            "a register filter wastes space at rates under 0.001; use the blocked kind",
    };
    return (size_t)status < sizeof texts / sizeof texts[0] ? texts[status] : "unknown status";
}
