/* The values of options. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/options.h"

struct unit {
    const char *suffix; /* NULL ends a table */
    double factor;
};

/* A number and one of the suffixes, or else NAN. */
static double scaled_number(const char *text, const struct unit *units) {
    char *suffix;
    const double number = strtod(text, &suffix);
    for (; suffix != text && units->suffix; units++)
        if (strcmp(suffix, units->suffix) == 0) return number * units->factor;
    return NAN;
}

const char *parse_flag(const char *text, void *out) {
    (void)text;
    *(bool *)out = true;
    return NULL;
}

const char *parse_text(const char *text, void *out) {
    *(const char **)out = text;
    return NULL;
}

const char *parse_output(const char *text, void *out) {
    *(const char **)out = text;
    return strcmp(text, "-") != 0 ? NULL : "the path of a file";
}

const char *parse_count(const char *text, void *out) {
    static const struct unit units[] = {{"", 1},    {"k", 1e3},  {"K", 1e3}, {"M", 1e6},
                                        {"G", 1e9}, {"T", 1e12}, {0}};
    const double count = scaled_number(text, units);
    if (!(count >= 0 && count < 0x1p64 && fabs(count - round(count)) <= count * 1e-15))
        return "a count such as 1000000, 1e6 or 1M";
    *(uint64_t *)out = (uint64_t)round(count);
    return NULL;
}

const char *parse_integer(const char *text, void *out) {
    char *end;
    errno = 0;
    *(uint64_t *)out = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && !errno ? NULL : "a whole number below 2^64";
}

const char *parse_rate(const char *text, void *out) {
    /* Dividing makes 1% the very number that 0.01 is, and so gives the same file. */
    char *suffix;
    double rate = strtod(text, &suffix);
    if (strcmp(suffix, "%") == 0)
        rate /= 100;
    else if (*suffix)
        rate = NAN;
    *(double *)out = rate;
    return rate > 0 && rate < 1 ? NULL : "a rate above 0 and below 1, such as 0.01, 1e-6 or 1%";
}

const char *parse_threads(const char *text, void *out) {
    uint64_t threads;
    if (parse_integer(text, &threads) || threads > 1024) return "a number of threads up to 1024";
    *(unsigned *)out = (unsigned)threads;
    return NULL;
}

const char *parse_duration(const char *text, void *out) {
    static const struct unit units[] = {{"", 1e3},   {"ms", 1},    {"s", 1e3}, {"m", 6e4},
                                        {"h", 36e5}, {"d", 864e5}, {0}};
    const double milliseconds = round(scaled_number(text, units));
    if (!(milliseconds >= 1 && milliseconds < 0x1p53)) return "a duration such as 250ms, 30s or 2h";
    *(uint64_t *)out = (uint64_t)milliseconds;
    return NULL;
}
