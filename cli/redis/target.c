#include "target.h"

#include <stdlib.h>
#include <string.h>

#include "common/report.h"

const char *parse_redis_timeout(const char *text, void *out) {
    uint64_t milliseconds;
    if (parse_duration(text, &milliseconds) || milliseconds == 0 || milliseconds > UINT32_MAX)
        return "a time from 1ms to 49d";
    *(uint32_t *)out = (uint32_t)milliseconds;
    return NULL;
}

const char *parse_redis_replicas(const char *text, void *out) {
    uint64_t replicas;
    if (parse_integer(text, &replicas) || replicas > INT32_MAX) return "a number of replicas";
    *(uint32_t *)out = (uint32_t)replicas;
    return NULL;
}

struct operands target_open(struct target *target, int argc, char **argv,
                            const struct cli_usage *usage, const struct cli_option *options) {
    const struct operands operands = parse_command_line(argc, argv, usage, options);
    /* Messages quote operands, and a URL may hold a password. */
    for (size_t i = 0; i < operands.count; i++)
        if (strstr(operands.items[i], "://"))
            exit(fail_usage(usage, "a URL goes after --url; names and files may not hold ://"));
    const char *url = target->url ? target->url : getenv("BLOOMLINE_REDIS_URL");
    if (!url) exit(fail_usage(usage, "name the server with --url or BLOOMLINE_REDIS_URL"));
    target->name = operands.items[0];
    target->options.allow_replica = target->allow_replica;
    char message[BLOOMLINE_REDIS_MESSAGE_SIZE];
    if (bloomline_redis_open(&target->redis, url, target->name, &target->options, message,
                             sizeof message))
        exit(fail("%s", message));
    return (struct operands){operands.items + 1, operands.count - 1};
}

bool target_check(const struct target *target, bloomline_status status) {
    if (status) fail("%s", bloomline_redis_message(target->redis));
    return status == BLOOMLINE_OK;
}

int target_close(struct target *target, bool succeeded) {
    bloomline_redis_close(target->redis);
    return succeeded ? EXIT_DONE : EXIT_TROUBLE;
}
