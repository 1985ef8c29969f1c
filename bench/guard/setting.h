/* What the benchmarks of `bloomline guard` share: a list, a network, and the running command. */
#ifndef BENCH_GUARD_SETTING_H
#define BENCH_GUARD_SETTING_H

#include <sys/types.h>

#include "bloomline/blocklist.h"
#include "guard/addresses.h"
#include "support.h"

/* The list holds `addresses` single addresses, and a prefix for every ten of them. Of the prefixes,
 * 60% are /24s, 30% are from /20 to /23, and 10% are longer. */
static inline size_t entry_count(size_t addresses) {
    return addresses + addresses / 10;
}

/* The address is a number. */
struct trie_key nth_entry(size_t addresses, size_t index);

/* `more` is further lines of a list. */
bloomline_blocklist *build_list(size_t addresses, const char *more);

/* Moves this thread, and what it starts, into a new network namespace with only loopback. Returns
 * the way back, or -1 after recording a skip. */
int enter_new_network(bench_group *group);
void leave_network(int way_back);

/* As fork, but the child ends with the benchmark, even after a failure. */
pid_t fork_helper(void);

struct running_guard {
    pid_t process;
    FILE *messages;
};

/* Starts `bloomline guard LIST -q OPTIONS`, and returns whether it came to be guarding. The
 * options end with NULL. */
bool start_guard(struct running_guard *guard, const char *list, const char *const *options);

/* Returns the seconds of CPU that it used. */
double stop_guard(struct running_guard *guard);

#endif
