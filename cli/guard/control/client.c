/* bloomline control: sends one request to a running guard, and prints its answer. */
#include <inttypes.h>
#include <unistd.h>

#include "commands.h"
#include "common/report.h"
#include "guard/control/protocol.h"
#include "support/vector.h"

enum { PATIENCE_SECONDS = 30 };

static const struct cli_usage usage = {
    "control",
    "SOCKET (ban ENTRY | allow ENTRY | undo ENTRY | list | metrics) [OPTIONS]",
    "Steers the guard that was started with --control SOCKET.\n"
    "  ban      blocks an address, a prefix, a name or *.name, and cuts its flows\n"
    "  allow    lets one pass, whatever lists it or bans it\n"
    "  undo     ends the entry's ban or allow\n"
    "  list     prints the bans and allows, with the seconds that each has left\n"
    "  metrics  prints the counts as Prometheus text\n"
    "Exits 0 once the change is in force, 1 if there was nothing to undo, and 2\n"
    "after an error.",
    2,
    3,
};

/* Returns NULL, or what is wrong. */
static const char *write_request(char *line, struct operands words, uint64_t duration) {
    const enum verb verb = verb_named(words.items[1]);
    const char *entry = words.count > 2 ? words.items[2] : NULL;
    if (verb == VERBS) return "the request must be ban, allow, undo, list or metrics";
    if (takes_entry(verb) != (entry != NULL))
        return entry ? "this request takes no entry" : "give an address, a prefix or a name";
    if (duration && !takes_time(verb)) return "--for goes with ban or allow";
    if (entry && (!*entry || strpbrk(entry, " \n") || strlen(entry) > LONGEST_REQUEST - 32))
        return "the entry is not one address, prefix or name";
    line += sprintf(line, "%s%s%s", words.items[1], entry ? " " : "", entry ? entry : "");
    if (duration) line += sprintf(line, " %" PRIu64, duration);
    memcpy(line, "\n", 2);
    return NULL;
}

/* Reads until the guard closes the connection, and adds a NUL. Returns false with errno set. */
static bool exchange(int guard, const char *path, const char *request, struct blm_vector *answer) {
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    struct sockaddr_un address;
    if (guard < 0 || !socket_address(&address, path) ||
        setsockopt(guard, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        setsockopt(guard, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        TEMP_FAILURE_RETRY(connect(guard, (struct sockaddr *)&address, sizeof address)) != 0 ||
        send(guard, request, strlen(request), MSG_NOSIGNAL) < 0)
        return false;
    for (char piece[1 << 16];;) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(guard, piece, sizeof piece));
        if (size <= 0) return size == 0 && blm_vector_append(answer, "", 1);
        if (!blm_vector_append(answer, piece, (size_t)size)) return false;
    }
}

static const char *exchange_problem(int cause) {
    if (cause == ENOENT || cause == ECONNREFUSED) return "no guard is listening there";
    if (cause == EACCES) return "only the guard's own user and root may use it";
    return cause == EAGAIN ? "the guard does not answer" : strerror(cause);
}

static int show_answer(const char *path, char *output) {
    char *message = strsep(&output, "\n");
    const long status = strtol(message, &message, 10);
    const size_t size = strtoul(message, &message, 10);
    if (!output || strlen(output) != size || status < EXIT_DONE || status > EXIT_TROUBLE)
        return fail("%s: the answer is cut short, or is not a guard's", path);
    if (*message && status == EXIT_DONE) warn("%s", message + 1);
    if (*message && status != EXIT_DONE) fail("%s", message + 1);
    fputs(output, stdout);
    return (int)status;
}

int control_main(int argc, char **argv) {
    uint64_t duration = 0;
    const struct cli_option options[] = {
        {0, "for", "DURATION", "end the ban or allow after this time, such as 10m", parse_duration,
         &duration},
        {0},
    };
    const struct operands words = parse_command_line(argc, argv, &usage, options);
    char request[LONGEST_REQUEST];
    const char *path = words.items[0], *problem = write_request(request, words, duration);
    if (problem) return fail_usage(&usage, problem);
    struct blm_vector answer = {0};
    const int guard = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int status = exchange(guard, path, request, &answer)
                           ? show_answer(path, answer.data)
                           : fail("%s: %s", path, exchange_problem(errno));
    if (guard >= 0) close(guard);
    free(answer.data);
    return status;
}
