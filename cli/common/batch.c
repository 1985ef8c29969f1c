#include "common/batch.h"

#include <inttypes.h>

#include "common/report.h"
#include "keys/tuple.h"
#include "text/byte_mask.h"

struct lines {
    const void **starts;
    size_t *sizes;
    size_t count;
};

/* ---- Memory ---- */

static void *take_array(char **memory, size_t count, size_t item_size) {
    void *array = *memory;
    *memory += count * item_size;
    return array;
}

/* A key takes two bytes of the text or more. Pages that no key reaches are never touched. */
static bool make_room(struct batch_maker *maker, const struct line_job *job, size_t room) {
    const size_t bytes_a_key = 3 * sizeof(struct blm_text) + sizeof(uint64_t) + 1 +
                               key_width(&job->columns) * (sizeof(struct blm_text) + 2);
    if (room <= maker->room) return true;
    free(maker->arrays);
    free(maker->scratch);
    maker->arrays = malloc(room * bytes_a_key + sizeof(uint64_t));
    maker->scratch = calloc(room * job->scratch_per_line + job->scratch_per_worker + 1, 1);
    maker->room = maker->arrays && maker->scratch ? room : 0;
    return maker->room;
}

static uint64_t *lay_out(struct batch_maker *maker, struct lines *lines) {
    char *memory = maker->arrays;
    struct picking *picking = &maker->picking;
    const size_t room = picking->room = maker->room, width = key_width(picking->columns);
    lines->starts = take_array(&memory, room, sizeof(void *));
    lines->sizes = take_array(&memory, room, sizeof(size_t));
    picking->starts = take_array(&memory, room, sizeof(void *));
    picking->sizes = take_array(&memory, room, sizeof(size_t));
    picking->keys = take_array(&memory, width * room, sizeof(void *));
    picking->key_sizes = take_array(&memory, width * room, sizeof(size_t));
    picking->keyless = take_array(&memory, room, sizeof(struct blm_text));
    uint64_t *hashes = take_array(&memory, room, sizeof(uint64_t));
    maker->batch.bitmap = take_array(&memory, BLOOMLINE_BITMAP_WORDS(room), sizeof(uint64_t));
    picking->unescaped = memory;
    return hashes;
}

void free_batch_maker(struct batch_maker *maker, const struct line_job *job) {
    if (maker->scratch && job->end_worker) job->end_worker(maker->scratch);
    free(maker->chunk.text.data);
    free(maker->arrays);
    free(maker->scratch);
}

/* ---- Lines, records and keys ---- */

/* Returns the number of lines, blank ones too. */
static uint64_t split_lines(struct lines *lines, const char *line, size_t text_size) {
    const void **restrict starts = lines->starts;
    size_t *restrict sizes = lines->sizes;
    const char *limit = line + text_size;
    size_t count = 0, all = 0;
    for (const char *window = line; window < limit; window += 64) {
        for (uint64_t feeds = blm_mask_of_64(window, '\n'); feeds; feeds &= feeds - 1) {
            const char *end = window + (unsigned)__builtin_ctzll(feeds);
            const size_t size = (size_t)(end - line) - (end > line && end[-1] == '\r');
            starts[count] = line;
            sizes[count] = size;
            count += size > 0;
            all++;
            line = end + 1;
        }
    }
    lines->count = count;
    return all;
}

static void drop_boms(struct lines *lines) {
    size_t kept = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const size_t bom = blm_boms_at((struct blm_text){lines->starts[i], lines->sizes[i]});
        lines->starts[kept] = (const char *)lines->starts[i] + bom;
        lines->sizes[kept] = lines->sizes[i] - bom;
        kept += lines->sizes[kept] > 0;
    }
    lines->count = kept;
}

static void take_records(struct batch_maker *maker, const struct lines *lines) {
    const struct blm_heading *heading = &maker->chunk.heading;
    struct picking *picking = &maker->picking;
    struct line_batch *batch = &maker->batch;
    picking->table = &maker->chunk.table;
    picking->is_document = maker->chunk.is_document;
    picking->end = batch->text + batch->text_size;
    pick_keys(picking, lines->starts, lines->sizes, lines->count,
              (const char *)maker->chunk.text.data + heading->size);
    batch->count = picking->count;
    batch->starts = picking->starts;
    batch->sizes = picking->sizes;
    batch->key_starts = picking->keys;
    batch->key_sizes = picking->key_sizes;
    batch->has_several = picking->has_several;
    batch->header = heading->header;
    batch->keyless = picking->keyless;
    batch->keyless_count = picking->keyless_count;
}

/* The batch ends before the record of the first key that is not of the type. */
static void end_at_misfit(struct batch_maker *maker) {
    struct line_batch *batch = &maker->batch;
    size_t word = 0;
    while (!batch->bitmap[word]) word++;
    batch->count = maker->misfit = word * 64 + (unsigned)__builtin_ctzll(batch->bitmap[word]);
    const char *record = batch->starts[maker->misfit];
    while (batch->count && batch->starts[batch->count - 1] == record) batch->count--;
    while (batch->keyless_count && batch->keyless[batch->keyless_count - 1].at > record)
        batch->keyless_count--;
}

static bloomline_status hash_tuples(const struct batch_maker *maker, const struct line_job *job,
                                    uint64_t *hashes) {
    const struct picking *picking = &maker->picking;
    const size_t width = key_width(&job->columns);
    bloomline_info filter = {.seed = job->seed};
    snprintf(filter.columns, sizeof filter.columns, "%s", job->tuple_columns);
    bloomline_keys fields[BLM_MOST_COLUMNS];
    for (size_t i = 0; i < width; i++)
        fields[i] = bloomline_keys_sized(picking->keys + i * picking->room,
                                         picking->key_sizes + i * picking->room, picking->count);
    return blm_hash_text_tuples(&filter, fields, width, hashes, maker->batch.bitmap);
}

static void hash_keys(struct batch_maker *maker, const struct line_job *job, uint64_t *hashes) {
    struct line_batch *batch = &maker->batch;
    if (batch->count)
        maker->hashing = key_width(&job->columns) > 1
                             ? hash_tuples(maker, job, hashes)
                             : bloomline_hash_for(job->kind, batch->keys, job->key_type, job->seed,
                                                  hashes, batch->bitmap);
    if (maker->hashing == BLOOMLINE_ERROR_KEY_TYPE)
        end_at_misfit(maker);
    else if (maker->hashing != BLOOMLINE_OK)
        batch->count = batch->keyless_count = 0;
    batch->hashes = hashes;
    batch->keys =
        bloomline_keys_hashes_for(job->kind, hashes, job->key_type, job->seed, batch->count);
}

bool make_batch(struct batch_maker *maker, const struct line_job *job) {
    const struct line_chunk *chunk = &maker->chunk;
    const bool has_records = has_columns(&job->columns);
    const struct blm_text text = {chunk->text.data, chunk->text.size};
    const size_t bom = chunk->starts_file ? blm_boms_at(text) : 0;
    struct line_batch *batch = &maker->batch;
    *batch = (struct line_batch){.file = chunk->file,
                                 .text = text.at + bom,
                                 .text_size = text.size - bom,
                                 .starts_file = chunk->starts_file,
                                 .ends_file = chunk->ends_file};
    maker->picking = (struct picking){.columns = &job->columns};
    maker->hashing = BLOOMLINE_OK;
    /* However long the first plain line is, it is one key. */
    const size_t size =
        blm_max(job->chunk_size, text.size - (has_records ? 0 : blm_find(text, '\n')));
    if (!make_room(maker, job, job->whole_chunks ? 1 : size / 2 + 4)) return false;
    batch->scratch = maker->scratch;
    if (job->whole_chunks) return true;

    struct lines lines;
    uint64_t *hashes = lay_out(maker, &lines);
    maker->line_count = split_lines(&lines, batch->text, batch->text_size);
    if (memchr(batch->text, 0xEF, batch->text_size)) drop_boms(&lines);
    batch->count = lines.count;
    batch->starts = batch->key_starts = lines.starts;
    batch->sizes = batch->key_sizes = lines.sizes;
    if (has_records) take_records(maker, &lines);
    batch->keys = bloomline_keys_sized(batch->key_starts, batch->key_sizes, batch->count);
    if (job->hashed) hash_keys(maker, job, hashes);
    return true;
}

struct line_batch take_from_batch(struct line_batch *batch, size_t size) {
    struct line_batch part = *batch;
    part.count = part.keyless_count = 0;
    for (size_t taken = batch->header.size ? batch->header.size + 1 : 0;;) {
        const bool has_key = part.count < batch->count;
        const struct blm_text *keyless =
            part.keyless_count < batch->keyless_count ? &batch->keyless[part.keyless_count] : NULL;
        if (!has_key && !keyless) break;
        const bool is_keyless =
            keyless && (!has_key || keyless->at < (const char *)batch->starts[part.count]);
        const bool is_first = taken == 0;
        taken += 1 + (is_keyless ? keyless->size : batch->sizes[part.count]);
        if (taken > size && !is_first) break;
        part.keyless_count += is_keyless;
        part.count += !is_keyless;
    }
    part.keys = bloomline_keys_slice(batch->keys, 0, part.count);
    batch->count -= part.count;
    batch->keys = bloomline_keys_slice(batch->keys, part.count, batch->count);
    batch->starts += part.count;
    batch->sizes += part.count;
    if (part.keyless_count) batch->keyless += part.keyless_count;
    batch->keyless_count -= part.keyless_count;
    batch->header.size = 0;
    return part;
}

/* ---- Messages ---- */

static uint64_t line_number_at(const struct line_batch *batch, const void *byte) {
    uint64_t number = batch->lines_before + 1;
    for (const char *at = batch->text; at < (const char *)byte; at++) number += *at == '\n';
    return number;
}

/* "file:7", or "file: record 7" where the lines are not the file's own. */
#define PLACE_FORMAT "%s:%s%" PRIu64
#define PLACE(maker, line) (maker)->batch.file, (maker)->chunk.is_json_split ? " record " : "", line

static void fail_misfit(const struct batch_maker *maker, bloomline_key_type type) {
    enum { SHOWN = 80 };
    const struct line_batch *batch = &maker->batch;
    const size_t size = batch->key_sizes[maker->misfit];
    const uint64_t line = line_number_at(batch, batch->starts[maker->misfit]);
    if (type == BLOOMLINE_KEY_TUPLE)
        fail(PLACE_FORMAT ": a field is not a UUID, as the filter's are", PLACE(maker, line));
    else
        fail(PLACE_FORMAT ": '%.*s%s' is not a key of type %s%s", PLACE(maker, line),
             (int)blm_min(size, SHOWN), (const char *)batch->key_starts[maker->misfit],
             size > SHOWN ? "..." : "", bloomline_key_type_name(type),
             line == 1 ? "; if it is a header, name it with --column" : "");
}

void number_batch(struct batch_maker *maker, struct file_tally *tally) {
    if (maker->batch.starts_file) *tally = (struct file_tally){0};
    maker->batch.lines_before = tally->lines;
    tally->lines += maker->line_count;
}

static bool judge_lacking(const struct batch_maker *maker, struct file_tally *tally) {
    const struct line_batch *batch = &maker->batch;
    const struct picking *picking = &maker->picking;
    if (picking->lacking_count && !tally->lacking)
        tally->first_lacking_line = line_number_at(batch, picking->first_lacking);
    tally->lacking += picking->lacking_count;
    tally->records += batch->count + batch->keyless_count;
    if (!batch->ends_file || !tally->lacking) return true;
    if (tally->lacking == tally->records)
        fail("%s: no record has the column", batch->file);
    else
        warn(PLACE_FORMAT ": this record lacks the column (%" PRIu64 " in all), and so has no key",
             PLACE(maker, tally->first_lacking_line), tally->lacking);
    return tally->lacking < tally->records;
}

bool judge_batch(const struct batch_maker *maker, const struct line_job *job,
                 struct file_tally *tally) {
    const struct line_batch *batch = &maker->batch;
    const struct picking *picking = &maker->picking;
    if (maker->hashing == BLOOMLINE_ERROR_KEY_TYPE)
        fail_misfit(maker, job->key_type);
    else if (maker->hashing == BLOOMLINE_ERROR_MISMATCH)
        fail("%s: keys of type %s cannot be given as text; use the library or Python", batch->file,
             bloomline_key_type_name(job->key_type));
    else if (maker->hashing != BLOOMLINE_OK)
        fail_status(batch->file, maker->hashing);
    else if (picking->problem)
        fail(PLACE_FORMAT ": %s%s%s", PLACE(maker, line_number_at(batch, picking->problem_at)),
             picking->problem, picking->advice ? "; " : "", picking->advice ? picking->advice : "");
    else
        return judge_lacking(maker, tally);
    return false;
}
