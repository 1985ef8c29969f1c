#include "results.h"

#include <math.h>

#include "common/cores.h"
#include "common/files.h"
#include "common/json.h"
#include "common/report.h"
#include "text/lines.h"

enum { LARGEST_FILE = 16 << 20 };

static void put_rows(struct json_line *json, const bench_group *group) {
    for (const struct contender *row = group->contenders; row < group->contenders + group->count;
         row++) {
        char name[NAME_ROOM];
        snprintf(name, sizeof name, "%s/%s", group->name, row->name);
        json_open_object(json, NULL);
        json_put_text(json, "name", name);
        json_put_text(json, "label", row->name);
        json_put_significant(json, "real_time", row->summary.nanoseconds, 4);
        json_put_text(json, "time_unit", "ns");
        json_put_significant(json, "ratio", row->summary.ratio, 4);
        json_put_significant(json, "spread", row->summary.spread, 2);
        json_put_unsigned(json, "rounds", group->rounds);
        for (size_t i = 0; i < row->figure_count; i++)
            json_put_significant(json, row->figures[i].name, row->figures[i].value, 4);
        json_close_object(json);
    }
}

void write_results(FILE *to, const struct run *run, const struct machine *machine) {
    struct json_line json;
    json_begin(&json, to, JSON_SPACED);
    json_open_object(&json, "context");
    for (size_t i = 0; i < FACT_COUNT; i++)
        json_put_text(&json, machine->facts[i].name, machine->facts[i].text);
    json_put_unsigned(&json, "num_cpus", usable_cores());
    json_put_text(&json, "depth", bench_depth_name(run->depth));
    json_put_bool(&json, "noisy", noise_in(run) != NULL);
    json_close_object(&json);
    json_open_array(&json, "benchmarks");
    for (size_t i = 0; i < run->count; i++) put_rows(&json, &run->groups[i]);
    json_close_array(&json);
    json_end(&json);
}

/* A member's text, or "" if it is missing or too long. */
static const char *copy_member(char to[NAME_ROOM], struct blm_text object, const char *name) {
    const struct blm_text value = blm_json_member(object, name);
    char room[NAME_ROOM];
    const struct blm_text text =
        value.size && value.size < NAME_ROOM ? blm_json_text(value, room) : (struct blm_text){0};
    snprintf(to, NAME_ROOM, "%.*s", text.at ? (int)text.size : 0, text.at ? text.at : "");
    return to;
}

/* A row's name is its group's, a slash and its label. */
static bool read_timing(struct timing *timing, struct blm_text row) {
    char label[NAME_ROOM], word[NAME_ROOM], *end;
    const size_t size = strlen(copy_member(timing->group, row, "name"));
    const size_t label_size = strlen(copy_member(label, row, "label"));
    if (!label_size || size <= label_size || strcmp(copy_member(word, row, "time_unit"), "ns") != 0)
        return false;
    timing->group[size - label_size - 1] = '\0';
    timing->nanoseconds = strtod(copy_member(word, row, "real_time"), &end);
    return !*end && isnormal(timing->nanoseconds) && timing->nanoseconds > 0;
}

static bool parse_results(struct results *results, struct blm_text text) {
    text = blm_from(text, blm_boms_at(text));
    const struct blm_text document = blm_json_take(&text);
    if (text.size) return false;
    const struct blm_text context = blm_json_member(document, "context");
    char word[NAME_ROOM];
    copy_member(results->cpu, context, "cpu");
    copy_member(results->core, context, "core");
    copy_member(results->kernel, context, "default_kernel");
    results->is_noisy = strcmp(copy_member(word, context, "noisy"), "true") == 0 ||
                        strcmp(copy_member(word, context, "depth"), "smoke") == 0;
    const struct blm_text rows = blm_json_member(document, "benchmarks");
    for (struct blm_json_item row = {0}; blm_json_next(rows, &row);) {
        struct timing *next = results->timings + results->count;
        if (results->count == MOST_WORKLOADS || !read_timing(next, row.value)) return false;
        results->count += !results->count || strcmp(next->group, next[-1].group) != 0;
    }
    return results->count > 0;
}

struct results *read_results(const char *path) {
    struct blm_lines lines = {
        .source = open_input(path), .chunk_size = 1 << 16, .longest = LARGEST_FILE};
    if (!lines.source) return NULL;
    struct blm_vector text = {0};
    bool is_read = true;
    while (is_read && !lines.ended && text.size <= LARGEST_FILE)
        is_read = blm_lines_read(&lines, &text);
    struct results *results = bench_alloc(sizeof *results);
    if (!is_read || !lines.ended || !text.size ||
        !parse_results(results, (struct blm_text){text.data, text.size})) {
        fail("%s: %s", input_name(path),
             is_read ? "not a file that 'bloomline bench -o' wrote"
                     : blm_source_problem(lines.source)->reason);
        free(results);
        results = NULL;
    }
    blm_lines_close(&lines);
    free(text.data);
    return results;
}
