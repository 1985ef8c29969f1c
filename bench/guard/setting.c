#include "guard/setting.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct trie_key nth_entry(size_t addresses, size_t index) {
    static const uint32_t lengths[] = {24, 24, 24, 24, 24, 24, 24, 24, 24, 24,
                                       24, 24, 23, 23, 22, 22, 21, 20, 26, 29};
    const uint32_t length = index < addresses ? 32 : lengths[index % 20];
    return (struct trie_key){length, nth_address((uint32_t)index) & UINT32_MAX << (32 - length)};
}

bloomline_blocklist *build_list(size_t addresses, const char *more) {
    char *text =
        bench_alloc(entry_count(addresses) * sizeof "255.255.255.255/32" + strlen(more) + 1);
    char *end = text;
    for (size_t i = 0; i < entry_count(addresses); i++) {
        const struct trie_key entry = nth_entry(addresses, i);
        end += sprintf(end, "%u.%u.%u.%u/%u\n", entry.address >> 24, entry.address >> 16 & 255,
                       entry.address >> 8 & 255, entry.address & 255, entry.length);
    }
    end = stpcpy(end, more);
    bloomline_blocklist_builder *builder;
    bloomline_blocklist *list;
    BENCH_REQUIRE(!bloomline_blocklist_builder_create(&builder));
    BENCH_REQUIRE(!bloomline_blocklist_add_text(builder, "feed", text, (size_t)(end - text), NULL));
    BENCH_REQUIRE(!bloomline_blocklist_build(&list, builder, NULL));
    bloomline_blocklist_builder_free(builder);
    free(text);
    return list;
}

int enter_new_network(bench_group *group) {
    const int way_back = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    if (way_back >= 0 && bench_has_program("ip") && unshare(CLONE_NEWNET) == 0) {
        bench_run((const char *const[]){"ip", "link", "set", "lo", "up", NULL}, NULL, NULL);
        return way_back;
    }
    if (way_back >= 0) close(way_back);
    bench_skip(group, "all", "cannot make a network namespace (needs ip and CAP_SYS_ADMIN)");
    return -1;
}

void leave_network(int way_back) {
    BENCH_REQUIRE(setns(way_back, CLONE_NEWNET) == 0);
    close(way_back);
}

pid_t fork_helper(void) {
    const pid_t child = fork();
    BENCH_REQUIRE(child >= 0);
    if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static pid_t spawn(const char *const *argv, int messages) {
    const pid_t child = fork_helper();
    if (child != 0) return child;
    dup2(messages, STDERR_FILENO);
    execv(argv[0], (char *const *)argv);
    _exit(EXIT_FAILURE);
}

bool start_guard(struct running_guard *guard, const char *list, const char *const *options) {
    const char *argv[16] = {bench_command(), "guard", list, "-q"};
    for (size_t i = 0; options[i]; i++) argv[4 + i] = options[i];
    int ends[2];
    BENCH_REQUIRE(pipe2(ends, O_CLOEXEC) == 0 && (guard->process = spawn(argv, ends[1])) > 0);
    close(ends[1]);
    BENCH_REQUIRE((guard->messages = fdopen(ends[0], "r")));
    for (char line[256]; fgets(line, sizeof line, guard->messages);)
        if (strncmp(line, "guarding", strlen("guarding")) == 0) return true;
    stop_guard(guard);
    return false;
}

double stop_guard(struct running_guard *guard) {
    struct rusage used;
    BENCH_REQUIRE(kill(guard->process, SIGTERM) == 0 && wait4(guard->process, NULL, 0, &used) > 0);
    fclose(guard->messages);
    guard->process = 0;
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}
