#include "search/output.h"

#include "blocklist/hit_lists.h"
#include "common/report.h"

/* grep's colours. */
static const char HIT_COLOUR[] = "\033[1;31m", FILE_COLOUR[] = "\033[35m",
                  NUMBER_COLOUR[] = "\033[32m", NO_COLOUR[] = "\033[m";

bool output_is_plain(const struct output *output) {
    return !(output->file_names || output->line_numbers || output->explain || output->json ||
             output->only_matching || output->colour || output->escape);
}

static void print_text(const struct output *output, struct blm_text text) {
    while (output->escape && text.size) {
        const size_t tab = blm_find(text, '\t');
        write_escaped(stdout, text.at, tab);
        if (tab < text.size) putchar('\t');
        text = blm_from(text, tab + 1);
    }
    fwrite_unlocked(text.at, 1, text.size, stdout);
}

static void print_coloured(const struct output *output, const char *colour, struct blm_text text) {
    if (output->colour) fputs_unlocked(colour, stdout);
    print_text(output, text);
    if (output->colour) fputs_unlocked(NO_COLOUR, stdout);
}

static void print_file_name(const struct output *output, const char *file) {
    if (!output->file_names) return;
    print_coloured(output, FILE_COLOUR, blm_text_of(file));
    putchar_unlocked(':');
}

static void print_place(const struct output *output, const struct found_line *line) {
    print_file_name(output, line->file);
    if (!output->line_numbers) return;
    char digits[BLM_LONGEST_DECIMAL];
    const size_t size = (size_t)(blm_write_decimal(digits, line->number) - digits);
    print_coloured(output, NUMBER_COLOUR, (struct blm_text){digits, size});
    putchar_unlocked(':');
}

static struct blm_text text_of_hit(const struct found_line *line, size_t index) {
    return (struct blm_text){line->base + line->hits[index].offset, line->hits[index].size};
}

static struct blm_text without_cr(struct blm_text text) {
    text.size -= text.size && text.at[text.size - 1] == '\r';
    return text;
}

/* Hits can overlap. */
static void print_with_hits_coloured(const struct output *output, const struct found_line *line,
                                     struct blm_text rest) {
    for (size_t i = 0; output->colour && i < line->hit_count; i++) {
        const struct blm_text hit = text_of_hit(line, i);
        if (hit.at + hit.size <= rest.at) continue;
        const size_t start = hit.at > rest.at ? (size_t)(hit.at - rest.at) : 0;
        const size_t end = (size_t)(hit.at + hit.size - rest.at);
        print_text(output, blm_head(rest, start));
        print_coloured(output, HIT_COLOUR, blm_from(blm_head(rest, end), start));
        rest = blm_from(rest, end);
    }
    print_text(output, rest);
}

static void print_field(struct blm_text text) {
    putchar_unlocked('\t');
    write_escaped(stdout, text.at, text.size);
}

static void print_entry_fields(const struct output *output, bloomline_entry_id entry) {
    char text[BLOOMLINE_ENTRY_TEXT_SIZE];
    bloomline_blocklist_entry_text(output->blocklist, entry, text, sizeof text);
    print_field(blm_text_of(text));
    print_field(blm_text_of(bloomline_blocklist_entry_list(output->blocklist, entry)));
}

/* A hit that only a filter vouches for has neither. */
static void put_entry(struct json_line *json, const char *entry, const char *list) {
    json_put_text(json, "entry", *entry ? entry : NULL);
    json_put_text(json, "list", *entry ? list : NULL);
}

static void print_json(const struct output *output, const struct found_line *line) {
    static const char *const kinds[] = {"address", "name", "url"};
    struct json_line json;
    json_begin(&json, stdout, JSON_TIGHT);
    json_put_text(&json, "file", line->file);
    json_put_unsigned(&json, "line", line->number);
    json_put_utf8(&json, "text", line->text.at, without_cr(line->text).size);
    json_open_array(&json, "hits");
    for (size_t i = 0; i < line->hit_count; i++) {
        const struct blm_text hit = text_of_hit(line, i);
        json_open_object(&json, NULL);
        json_put_text(&json, "kind", kinds[line->hits[i].kind]);
        json_put_utf8(&json, "text", hit.at, hit.size);
        json_put_unsigned(&json, "offset", (uint64_t)(hit.at - line->text.at));
        char entry[BLOOMLINE_ENTRY_TEXT_SIZE];
        bloomline_blocklist_entry_text(output->blocklist, line->hits[i].entry, entry, sizeof entry);
        put_entry(&json, entry,
                  bloomline_blocklist_entry_list(output->blocklist, line->hits[i].entry));
        json_put_lists(&json, output->blocklist,
                       (struct blm_slice){line->hits[i].text, line->hits[i].text_size},
                       json_print_utf8);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_end(&json);
}

static void print_hits_alone(const struct output *output, const struct found_line *line) {
    for (size_t i = 0; i < line->hit_count; i++) {
        print_place(output, line);
        print_coloured(output, HIT_COLOUR, text_of_hit(line, i));
        if (output->explain) print_entry_fields(output, line->hits[i].entry);
        putchar_unlocked('\n');
    }
}

static void print_whole_line(const struct output *output, const struct found_line *line) {
    const bool keeps_cr = !output->explain && !output->escape;
    print_place(output, line);
    print_with_hits_coloured(output, line, keeps_cr ? line->text : without_cr(line->text));
    for (size_t i = 0; output->explain && i < line->hit_count; i++) {
        print_field(text_of_hit(line, i));
        print_entry_fields(output, line->hits[i].entry);
    }
    putchar_unlocked('\n');
}

void print_found_line(const struct output *output, const struct found_line *line) {
    if (output->json)
        print_json(output, line);
    else if (output->only_matching)
        print_hits_alone(output, line);
    else
        print_whole_line(output, line);
}

void print_line_count(const struct output *output, const char *file, uint64_t count) {
    if (!output->json) {
        print_file_name(output, file);
        printf("%llu\n", (unsigned long long)count);
        return;
    }
    struct json_line json;
    json_begin(&json, stdout, JSON_TIGHT);
    json_put_text(&json, "file", file);
    json_put_unsigned(&json, "lines", count);
    json_end(&json);
}

void print_entry_count(const struct output *output, const bloomline_counter_row *row) {
    if (!output->json) {
        printf("%llu", (unsigned long long)row->items);
        print_field(blm_text_of(row->entry));
        print_field(blm_text_of(row->list));
        putchar('\n');
        return;
    }
    struct json_line json;
    json_begin(&json, stdout, JSON_TIGHT);
    json_put_unsigned(&json, "lines", row->items);
    put_entry(&json, row->entry, row->list);
    json_end(&json);
}
