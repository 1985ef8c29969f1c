#include "support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PATHS = 64 };

static char folder[64];
static char *paths[MAX_PATHS];
static size_t path_count;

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

static int spawn_and_wait(const char *const *argv, const char *input, const char *output) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 0, input ? input : "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, 1, output ? output : "/dev/null",
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, 2, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int status;
    BENCH_REQUIRE(posix_spawnp(&child, argv[0], &files, NULL, (char *const *)argv, environ) == 0);
    BENCH_REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
    posix_spawn_file_actions_destroy(&files);
    return WEXITSTATUS(status);
}

bool bench_has_earlier(void) {
    return getenv("BLOOMLINE_BENCH_EARLIER") != NULL;
}

void bench_find_earlier(void *call, const char *library, const char *symbol) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("BLOOMLINE_BENCH_EARLIER"), library);
    void *loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    void *found = loaded ? dlsym(loaded, symbol) : NULL;
    if (!found) bench_fail(__FILE__, __LINE__, dlerror());
    memcpy(call, &found, sizeof found);
}

bool bench_has_program(const char *name) {
    const char *const argv[] = {"sh", "-c", "which \"$0\"", name, NULL};
    return spawn_and_wait(argv, NULL, NULL) == 0;
}

void bench_run(const char *const *argv, const char *input, const char *output) {
    BENCH_REQUIRE(spawn_and_wait(argv, input, output) <= 1);
}

/* A child's peak starts from its parent's, so a small program must stand between. */
double bench_peak_mib(const char *const *argv, const char *output) {
    enum { MOST_ARGUMENTS = 32 };
    const char *report = bench_path("peak");
    const char *timed[MOST_ARGUMENTS] = {"time", "-qf%M", "-o", report};
    for (size_t i = 4; *argv; i++) {
        BENCH_REQUIRE(i + 1 < MOST_ARGUMENTS);
        timed[i] = *argv++;
    }
    bench_run(timed, NULL, output);
    char kibibytes[32];
    FILE *file = fopen(report, "r");
    BENCH_REQUIRE(file && fgets(kibibytes, sizeof kibibytes, file));
    fclose(file);
    return strtod(kibibytes, NULL) / 1024;
}

size_t bench_count_lines(const char *path) {
    FILE *file = fopen(path, "r");
    BENCH_REQUIRE(file);
    size_t lines = 0;
    for (int byte; (byte = getc_unlocked(file)) != EOF;) lines += byte == '\n';
    fclose(file);
    return lines;
}
