/* word_list FILE: builds a filter from the lines of a file, and measures it. */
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

static size_t query(const char *label, const bloomline_filter *filter, bloomline_keys keys) {
    size_t hits = 0;
    const double start = seconds_now();
    for (int pass = 0; pass < PASSES; pass++) hits = bloomline_contains_batch(filter, keys, bitmap);
    printf("%-16s %.0f million keys a second, on one thread\n", label,
           1e-6 * PASSES * (double)keys.count / (seconds_now() - start));
    return hits;
}

int main(int argc, char **argv) {
    const size_t count = argc == 2 ? read_words(argv[1]) : 0;
    if (!count) {
        fputs("usage: word_list FILE, a readable file of 1 to 4M lines and under 64 MiB\n", stderr);
        return EXIT_FAILURE;
    }
    const bloomline_keys keys = bloomline_keys_sized(words, sizes, count);
    bloomline_filter *filter;
    bloomline_info info = BLOOMLINE_INFO_INIT;
    bloomline_status status = bloomline_create(&filter, count, PROMISED_RATE, NULL);
    if (status == BLOOMLINE_OK) status = bloomline_add_batch(filter, keys, NULL);
    if (status == BLOOMLINE_OK) status = bloomline_describe(filter, &info);
    if (status != BLOOMLINE_OK) {
        fprintf(stderr, "word_list: %s\n", bloomline_status_text(status));
        return EXIT_FAILURE;
    }
    printf("%-16s %zu\n", "words", count);
    printf("%-16s %s\n", "kernel", info.kernel);
    printf("%-16s %.2f\n", "bits a key", 8 * (double)info.bytes / (double)count);
    const size_t lost = count - query("members", filter, keys);

    for (size_t i = 0; i < count; i++) sizes[i]++; /* with its LF, no word is a member */
    const size_t false_positives = query("non-members", filter, keys);
    printf("%-16s %zu\n", "false negatives", lost);
    printf("%-16s %.3f%% measured, %.3f%% promised\n", "false positives",
           100 * (double)false_positives / (double)count, 100 * PROMISED_RATE);
    bloomline_free(filter);
    return lost ? EXIT_FAILURE : EXIT_SUCCESS;
}
