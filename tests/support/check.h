/* The test harness. A test file is a set of TEST bodies; main comes from check.c.
 * A program runs all its tests, or those named as arguments. BLOOMLINE_TEST_SEED picks the seed. */
#ifndef CHECK_H
#define CHECK_H

#include "bloomline.h"

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        check_register(#name, name);                                                               \
    }                                                                                              \
    static void name(void)

/* A failed check ends the program. */
#define CHECK_THAT(condition, ...)                                                                 \
    ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(expected))
#define CHECK_STATUS(call, expected) check_status(__FILE__, __LINE__, #call, call, expected)
#define CHECK_OK(call) CHECK_STATUS(call, BLOOMLINE_OK)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void check_register(const char *name, void (*body)(void));
_Noreturn void check_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline void check_equal(const char *file, int line, const char *text, uint64_t actual,
                               uint64_t expected) {
    if (actual != expected)
        check_fail(file, line, "%s is %llu, not %llu", text, (unsigned long long)actual,
                   (unsigned long long)expected);
}

static inline void check_status(const char *file, int line, const char *text,
                                bloomline_status actual, bloomline_status expected) {
    if (actual != expected)
        check_fail(file, line, "%s gave \"%s\", not \"%s\"", text, bloomline_status_text(actual),
                   bloomline_status_text(expected));
}

/* Marks the running test as skipped; return after it. CTest shows a program with any skipped test
 * as skipped, so keep tests that can skip in programs of their own. */
void check_skip(const char *reason);

/* The sequence starts again from the seed for each test. */
uint64_t random64(void);
uint64_t random_below(uint64_t bound);
void random_bytes(void *to, size_t size);

/* Zeroed memory that lasts until the test ends. */
void *test_alloc(size_t size);

/* The same, ending at a page that faults when touched. */
void *test_alloc_guarded(size_t size);

/* A path in a folder that is removed when the program ends. Lasts until the test ends. */
const char *test_path(const char *name);

/* The path of a file under tests/golden. Lasts until the test ends. */
const char *golden_path(const char *name);

/* The contents, with a NUL after them, last until the test ends. */
uint8_t *test_read_file(const char *path, size_t *size);
void test_write_file(const char *path, const void *data, size_t size);

#endif
