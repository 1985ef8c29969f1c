#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <malloc.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PATHS = 64 };

static char folder[64];
static char *paths[MAX_PATHS];
static size_t path_count;

void *bench_alloc(size_t size) {
    void *memory = calloc(size ? size : 1, 1);
    BENCH_REQUIRE(memory);
    return memory;
}

const char *bench_path(const char *name) {
    if (!*folder) {
        snprintf(folder, sizeof folder, "/tmp/bloomline-bench-XXXXXX");
        BENCH_REQUIRE(mkdtemp(folder));
    }
    for (size_t i = 0; i < path_count; i++)
        if (strcmp(paths[i] + strlen(folder) + 1, name) == 0) return paths[i];
    BENCH_REQUIRE(path_count < MAX_PATHS &&
                  asprintf(&paths[path_count], "%s/%s", folder, name) > 0);
    return paths[path_count++];
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file, (void)type, (void)walk;
    return remove(path);
}

void bench_remove_files(void) {
    if (*folder) nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *folder = '\0';
    while (path_count) free(paths[--path_count]);
}

const char *bench_command(void) {
#ifdef BENCH_COMMAND
    return BENCH_COMMAND;
#else
    return "bloomline";
#endif
}

static int spawn_and_wait(const char *const *argv, const char *input, const char *output,
                          struct rusage *usage) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, input ? input : "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, output ? output : "/dev/null",
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, 2, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status;
    BENCH_REQUIRE(posix_spawnp(&child, argv[0], &files, NULL, (char *const *)argv, environ) == 0);
    BENCH_REQUIRE(wait4(child, &status, 0, usage) == child && WIFEXITED(status));
    posix_spawn_file_actions_destroy(&files);
    return WEXITSTATUS(status);
}

bool bench_has_program(const char *name) {
    struct rusage usage;
    const char *const argv[] = {"sh", "-c", "command -v \"$0\"", name, NULL};
    return spawn_and_wait(argv, NULL, NULL, &usage) == 0;
}

/* A child's peak starts from its parent's, so first bring ours down to what we hold now. */
static void reset_own_peak(void) {
    malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control) return;
    fputs("5", control);
    fclose(control);
}

size_t bench_run(const char *const *argv, const char *input, const char *output) {
    struct rusage usage;
    reset_own_peak();
    BENCH_REQUIRE(spawn_and_wait(argv, input, output, &usage) <= 1);
    return (size_t)usage.ru_maxrss * 1024;
}

size_t bench_count_lines(const char *path) {
    FILE *file = fopen(path, "r");
    BENCH_REQUIRE(file);
    size_t lines = 0;
    for (int byte; (byte = getc_unlocked(file)) != EOF;) lines += byte == '\n';
    fclose(file);
    return lines;
}
