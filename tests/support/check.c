#include "check.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TESTS = 256, EXIT_SKIPPED = 77, DEFAULT_SEED = 1 };

static struct {
    const char *name;
    void (*body)(void);
} tests[MAX_TESTS];
static size_t test_count;

struct allocation {
    struct allocation *next;
    void *memory;
    size_t mapped_size; /* 0 for heap memory */
};

static struct allocation *allocations;
static uint64_t seed = DEFAULT_SEED;
static uint64_t random_state;
static const char *skip_reason;
static char folder[] = "/tmp/bloomline-test-XXXXXX";
static pid_t folder_owner;

void check_register(const char *name, void (*body)(void)) {
    CHECK(test_count < MAX_TESTS);
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

void check_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: FAILED with seed %llu: ", file, line, (unsigned long long)seed);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void check_skip(const char *reason) {
    skip_reason = reason;
}

uint64_t random64(void) {
    uint64_t mixed = random_state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t bound) {
    return random64() % bound;
}

void random_bytes(void *to, size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)to)[i] = (uint8_t)random64();
}

static void *keep(void *memory, size_t mapped_size) {
    struct allocation *allocation = malloc(sizeof *allocation);
    CHECK(memory && allocation);
    *allocation = (struct allocation){allocations, memory, mapped_size};
    allocations = allocation;
    return memory;
}

static void release_allocations(void) {
    while (allocations) {
        struct allocation *done = allocations;
        allocations = done->next;
        if (done->mapped_size)
            munmap(done->memory, done->mapped_size);
        else
            free(done->memory);
        free(done);
    }
}

void *test_alloc(size_t size) {
    return keep(calloc(size ? size : 1, 1), 0);
}

void *test_alloc_guarded(size_t size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = (size + page - 1) / page * page;
    char *memory =
        mmap(NULL, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + usable, page, PROT_NONE) == 0);
    return (char *)keep(memory, usable + page) + usable - size;
}

static const char *join(const char *parent, const char *name) {
    const size_t size = strlen(parent) + strlen(name) + 2;
    char *path = test_alloc(size);
    snprintf(path, size, "%s/%s", parent, name);
    return path;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    if (getpid() == folder_owner) nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *test_path(const char *name) {
    if (!folder_owner) {
        CHECK(mkdtemp(folder));
        folder_owner = getpid();
        atexit(remove_folder);
    }
    return join(folder, name);
}

const char *golden_path(const char *name) {
    return join(GOLDEN_FOLDER, name);
}

uint8_t *test_read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    struct stat status;
    CHECK_THAT(file && fstat(fileno(file), &status) == 0, "cannot read %s", path);
    *size = (size_t)status.st_size;
    uint8_t *data = test_alloc(*size + 1);
    CHECK_EQUAL(fread(data, 1, *size, file), *size);
    fclose(file);
    return data;
}

void test_write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK_THAT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write %s",
               path);
}

static bool is_chosen(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0) return true;
    return argc == 1;
}

int main(int argc, char **argv) {
    const char *chosen_seed = getenv("BLOOMLINE_TEST_SEED");
    if (chosen_seed) seed = strtoull(chosen_seed, NULL, 0);
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("seed %llu\n", (unsigned long long)seed);
    size_t passed = 0;
    size_t skipped = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (!is_chosen(tests[i].name, argc, argv)) continue;
        printf("%s\n", tests[i].name);
        random_state = seed;
        skip_reason = NULL;
        tests[i].body();
        if (skip_reason) printf("  SKIPPED: %s\n", skip_reason);
        ++*(skip_reason ? &skipped : &passed);
        release_allocations();
    }
    CHECK_THAT(passed + skipped > 0, "no test has that name");
    printf("%zu passed, 0 failed, %zu skipped\n", passed, skipped);
    return skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
