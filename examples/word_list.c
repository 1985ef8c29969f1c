/* word_list FILE: builds a blocked and a register filter from the lines of a file, and measures
 * them. If every line is an IPv4 address, the keys are their four bytes. */
#include <arpa/inet.h>
#include <bloomline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PROMISED_RATE 0.01
enum { MAX_WORDS = 4 << 20, MAX_TEXT = 64 << 20, PASSES = 20 };

static char text[MAX_TEXT];
static const void *words[MAX_WORDS];
static size_t sizes[MAX_WORDS];
static uint32_t addresses[MAX_WORDS];
static uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(MAX_WORDS)];

/* Leaves an LF after each word. Returns their number, or 0 if the file is unreadable or too big. */
static size_t read_words(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) return 0;
    const size_t size = fread(text, 1, sizeof text, file);
    fclose(file);
    if (size == sizeof text) return 0;
    text[size] = '\n';
    size_t count = 0;
    for (char *word = text, *end; word < text + size; word = end + 1) {
        end = memchr(word, '\n', (size_t)(text + size + 1 - word));
        if (count == MAX_WORDS) return 0;
        words[count] = word;
        sizes[count] = (size_t)(end - word);
        count += end > word;
    }
    return count;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool read_addresses(size_t count) {
    for (size_t i = 0; i < count; i++) {
        char line[INET_ADDRSTRLEN + 1];
        snprintf(line, sizeof line, "%.*s", (int)sizes[i], (const char *)words[i]);
        if (inet_pton(AF_INET, line, addresses + i) != 1) return false;
    }
    return true;
}

static int compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint32_t));
}

/* The address after each member, where that is not a member too. */
static bloomline_keys next_addresses(size_t count) {
    static uint32_t next[MAX_WORDS];
    size_t found = 0;
    qsort(addresses, count, sizeof *addresses, compare);
    for (size_t i = 0; i < count; i++) {
        next[found] = htonl(ntohl(addresses[i]) + 1);
        found += !bsearch(next + found, addresses, count, sizeof *addresses, compare);
    }
    return bloomline_keys_u32(next, found);
}

/* With its LF, no word is a member. */
static bloomline_keys longer_words(size_t count) {
    static size_t longer[MAX_WORDS];
    for (size_t i = 0; i < count; i++) longer[i] = sizes[i] + 1;
    return bloomline_keys_sized(words, longer, count);
}

/* Returns whether the filter was made, and lost no key. */
static bool measure(bloomline_kind kind, bloomline_keys members, bloomline_keys others) {
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.kind = kind;
    bloomline_filter *filter;
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_status status = bloomline_create(&filter, members.count, PROMISED_RATE, &options);
    if (status == BLOOMLINE_OK) status = bloomline_add_batch(filter, members, NULL);
    if (status == BLOOMLINE_OK) status = bloomline_describe(filter, &info);
    if (status != BLOOMLINE_OK) {
        fprintf(stderr, "word_list: %s\n", bloomline_status_text(status));
        bloomline_free(filter);
        return false;
    }
    const size_t lost = members.count - bloomline_contains_batch(filter, members, bitmap);
    size_t wrong = 0;
    const double start = seconds_now();
    for (int pass = 0; pass < PASSES; pass++)
        wrong = bloomline_contains_batch(filter, others, bitmap);
    const double seconds = seconds_now() - start;
    printf("%-9s %-9s %10.2f %9zu %14.3f%% %13.0f\n", bloomline_kind_name(kind), info.kernel,
           8 * (double)info.bytes / (double)members.count, lost,
           100 * (double)wrong / (double)others.count,
           1e-6 * PASSES * (double)others.count / seconds);
    bloomline_free(filter);
    return lost == 0;
}

int main(int argc, char **argv) {
    const size_t count = argc == 2 ? read_words(argv[1]) : 0;
    if (!count) {
        fputs("usage: word_list FILE, a readable file of 1 to 4M lines and under 64 MiB\n", stderr);
        return EXIT_FAILURE;
    }
    const bool are_addresses = read_addresses(count);
    const bloomline_keys others = are_addresses ? next_addresses(count) : longer_words(count);
    const bloomline_keys members = are_addresses ? bloomline_keys_u32(addresses, count)
                                                 : bloomline_keys_sized(words, sizes, count);
    printf("%zu %s at a promised rate of %g%%, on one thread\n", count,
           are_addresses ? "addresses" : "words", 100 * PROMISED_RATE);
    puts("kind      kernel    bits a key keys lost false positives M lookups a s");
    const bool whole =
        measure(BLOOMLINE_BLOCKED, members, others) && measure(BLOOMLINE_REGISTER, members, others);
    return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
