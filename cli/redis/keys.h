/* The commands that take keys to a shared filter. */
#ifndef CLI_REDIS_KEYS_H
#define CLI_REDIS_KEYS_H

#include "common/columns.h"
#include "target.h"

/* Records columns that go together in a filter of tuples that has none yet. */
bloomline_status learn_columns(const struct target *target, const struct columns *columns);

int add_shared(int argc, char **argv);
int query_shared(int argc, char **argv);

#endif
