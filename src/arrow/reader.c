#include "arrow/reader.h"

#include "arrow/decimal.h"
#include "keys/letters.h"
#include "support/bitmap.h"

static const char *buffer_of(const struct ArrowArray *array, size_t index) {
    return array->buffers[index];
}

static bool bit_of(const char *bits, size_t index) {
    return (unsigned char)bits[index / 8] >> index % 8 & 1;
}

/* ---- Nulls ---- */

/* Bits `first` to first + count - 1, for a count up to 64. It reads only the bytes of those. */
static uint64_t load_bits(const char *bits, size_t first, size_t count) {
    const unsigned shift = first % 8;
    const size_t size = (shift + count + 7) / 8;
    const char *from = bits + first / 8;
    uint64_t word = 0;
    if (size >= 8)
        word = blm_load64(from);
    else
        memcpy(&word, from, size);
    return word >> shift | (size > 8 ? (uint64_t)(unsigned char)from[8] << (64 - shift) : 0);
}

static void keep_valid(const struct ArrowArray *array, size_t first, size_t count,
                       uint64_t *bitmap) {
    if (!blm_arrow_may_have_nulls(array)) return;
    for (size_t i = 0; i < count; i += 64)
        bitmap[i / 64] &= load_bits(buffer_of(array, 0), first + i, blm_min(64, count - i));
}

bool blm_arrow_has_validity(const struct blm_arrow_column *column) {
    return blm_arrow_may_have_nulls(column->array) ||
           blm_arrow_may_have_nulls(column->fields->rows);
}

void blm_arrow_clear_nulls(const struct blm_arrow_column *column, size_t first, size_t count,
                           uint64_t *bitmap) {
    const struct ArrowArray *array = column->array;
    keep_valid(array, (size_t)array->offset + first, count, bitmap);
    for (size_t i = 0; i < column->field_count; i++) {
        const struct blm_arrow_field *field = &column->fields[i];
        if (field->type.layout == BLM_ARROW_NULLS)
            blm_bitmap_clear(bitmap, count);
        else if (field->rows != array)
            keep_valid(field->rows, field->start + first, count, bitmap);
    }
}

void blm_arrow_seek(struct blm_arrow_chunk *chunk, const struct blm_arrow_column *column,
                    size_t first) {
    chunk->first = first;
    chunk->count = blm_min(BLM_ARROW_CHUNK, column->length - first);
    memset(chunk->present, 0, sizeof chunk->present);
    blm_bitmap_set_from(chunk->present, 0, chunk->count);
    blm_arrow_clear_nulls(column, first, chunk->count, chunk->present);
}

void blm_arrow_cut(struct blm_arrow_chunk *chunk, size_t count) {
    for (size_t i = count; i < chunk->count; i++) blm_clear_bit(chunk->present, i);
    chunk->count = count;
}

/* ---- Values in place ---- */

bool blm_arrow_is_in_place(const struct blm_arrow_field *field) {
    const enum blm_arrow_layout layout = field->type.layout;
    if (blm_arrow_is_dictionary(field)) return false;
    if (layout == BLM_ARROW_OFFSETS) /* the interface only recommends alignment */
        return (uintptr_t)buffer_of(field->values, 1) % field->type.width == 0;
    return layout == BLM_ARROW_NUMBERS || (layout == BLM_ARROW_FIXED && field->type.width > 0);
}

static const char *value_at(const struct blm_arrow_field *field, size_t place) {
    return buffer_of(field->values, 1) + place * field->type.width;
}

bloomline_keys blm_arrow_keys_in_place(const struct blm_arrow_field *field, size_t first,
                                       size_t count) {
    const struct blm_arrow_type *type = &field->type;
    const void *at = value_at(field, field->start + first);
    if (type->layout == BLM_ARROW_NUMBERS)
        return bloomline_keys_numbers(at, type->number, type->width, count);
    if (type->layout == BLM_ARROW_FIXED)
        return bloomline_keys_fixed(at, type->width, type->width, count);
    const char *data = buffer_of(field->values, 2);
    return type->width == 4 ? bloomline_keys_offsets32(data, at, count)
                            : bloomline_keys_offsets64(data, at, count);
}

/* ---- Values that must be gathered ---- */

BLM_INLINE uint64_t load_unsigned(const char *from, size_t width) {
    if (width == 8) return blm_load64(from);
    if (width == 4) return blm_load32(from);
    return (unsigned char)from[0] | (width == 2 ? (unsigned)(unsigned char)from[1] << 8 : 0);
}

BLM_INLINE uint64_t load_signed(const char *from, size_t width) {
    const uint64_t sign = UINT64_C(1) << (8 * width - 1);
    return (load_unsigned(from, width) ^ sign) - sign;
}

static bloomline_status stop_at(struct blm_arrow_chunk *chunk, size_t row,
                                bloomline_arrow_report *report, bloomline_status status,
                                const char *reason) {
    blm_arrow_cut(chunk, row);
    return blm_arrow_fail(report, status, reason);
}

static bloomline_status follow_indexes(struct blm_arrow_chunk *chunk,
                                       const struct blm_arrow_field *field,
                                       bloomline_arrow_report *report) {
    const struct ArrowArray *values = field->values;
    const size_t width = field->index_type.width;
    const bool is_signed = field->index_type.number >= BLOOMLINE_I8;
    const char *indexes = buffer_of(field->rows, 1) + (field->start + chunk->first) * width;
    const char *validity = blm_arrow_may_have_nulls(values) ? buffer_of(values, 0) : NULL;
    BLM_FOR_EACH_BIT(i, chunk->present, chunk->count) {
        const char *at = indexes + i * width;
        const uint64_t index = is_signed ? load_signed(at, width) : load_unsigned(at, width);
        if (index >= (uint64_t)values->length)
            return stop_at(chunk, i, report, BLOOMLINE_ERROR_ARGUMENT,
                           "an index lies outside its dictionary");
        chunk->places[i] = (size_t)values->offset + index;
        if (validity && !bit_of(validity, chunk->places[i])) blm_clear_bit(chunk->present, i);
    }
    return BLOOMLINE_OK;
}

static bloomline_status find_places(struct blm_arrow_chunk *chunk,
                                    const struct blm_arrow_field *field,
                                    bloomline_arrow_report *report) {
    if (blm_arrow_is_dictionary(field)) return follow_indexes(chunk, field, report);
    const size_t start = field->start + chunk->first, count = chunk->count;
    for (size_t i = 0; i < count; i++) chunk->places[i] = start + i;
    return BLOOMLINE_OK;
}

/* Wrapping keeps equal instants equal, even those that 64 bits cannot hold. */
BLM_INLINE uint64_t instant_at(const char *values, size_t place, size_t width, uint64_t unit) {
    return load_signed(values + place * width, width) * unit;
}

/* Without a dictionary, rubbish under a null does no harm, so the loop needs no test. */
static void convert_times(struct blm_arrow_chunk *chunk, const struct blm_arrow_field *field) {
    const char *values = value_at(field, field->start + chunk->first);
    const uint64_t unit = field->type.nanoseconds;
    const size_t count = chunk->count;
    if (field->type.width == 8)
        for (size_t i = 0; i < count; i++) chunk->words[i] = instant_at(values, i, 8, unit);
    else
        for (size_t i = 0; i < count; i++) chunk->words[i] = instant_at(values, i, 4, unit);
}

static bloomline_status gather_words(struct blm_arrow_chunk *chunk,
                                     const struct blm_arrow_field *field,
                                     bloomline_arrow_report *report) {
    const bloomline_status status = find_places(chunk, field, report);
    const struct blm_arrow_type type = field->type;
    memset(chunk->words, 0, chunk->count * sizeof *chunk->words);
    memset(chunk->not_integers, 0, sizeof chunk->not_integers);
    if (type.layout == BLM_ARROW_NULLS) return status;
    const char *values = buffer_of(field->values, 1);
    BLM_FOR_EACH_BIT(i, chunk->present, chunk->count) {
        const size_t place = chunk->places[i];
        if (type.layout == BLM_ARROW_TIMES) {
            chunk->words[i] = instant_at(values, place, type.width, type.nanoseconds);
        } else if (type.layout == BLM_ARROW_NUMBERS) {
            chunk->words[i] = load_unsigned(values + place * type.width, type.width);
        } else if (type.layout == BLM_ARROW_BOOLEANS) {
            chunk->words[i] = bit_of(values, place);
        } else if (!blm_arrow_read_decimal(values + place * type.width, type.width, type.scale,
                                           chunk->words + i)) {
            blm_set_bit_if(chunk->not_integers, i, true);
        }
    }
    return status;
}

/* What reading texts needs of a field, in locals that no store to a chunk can seem to change. */
struct text_source {
    const char *index; /* views, offsets or fixed-size values */
    size_t width;
    const void *const *data;
    size_t data_count;
    const char *data_sizes;
};

static struct text_source source_of(const struct blm_arrow_field *field) {
    const struct ArrowArray *array = field->values;
    struct text_source source = {buffer_of(array, 1), field->type.width, array->buffers + 2, 0,
                                 NULL};
    if (field->type.layout == BLM_ARROW_VIEWS) {
        source.data_count = (size_t)array->n_buffers - 3;
        source.data_sizes = source.data[source.data_count];
    }
    return source;
}

/* A view holds a size and then either up to 12 bytes, or a prefix, a buffer and an offset. */
BLM_INLINE bool text_of_view(struct text_source source, size_t place, struct blm_slice *text) {
    const char *view = source.index + 16 * place;
    *text = (struct blm_slice){view + 4, blm_load32(view)};
    if (text->size <= 12) return true;
    const size_t buffer = blm_load32(view + 8), offset = blm_load32(view + 12);
    if (buffer >= source.data_count ||
        offset + text->size > blm_load64(source.data_sizes + 8 * buffer))
        return false;
    text->data = (const char *)source.data[buffer] + offset;
    return true;
}

BLM_INLINE bool text_of_fixed(struct text_source source, size_t place, struct blm_slice *text) {
    if (source.width) *text = (struct blm_slice){source.index + place * source.width, source.width};
    return true;
}

BLM_INLINE bool text_of_offsets(struct text_source source, size_t place, struct blm_slice *text) {
    const char *offsets = source.index + place * source.width;
    const uint64_t start = load_signed(offsets, source.width);
    const uint64_t end = load_signed(offsets + source.width, source.width);
    if (start == end) return true;
    if (start > end || end > INT64_MAX || !source.data[0]) return false;
    *text = (struct blm_slice){(const char *)source.data[0] + start, end - start};
    return true;
}

/* Returns how many rows were sound. */
BLM_INLINE size_t gather_texts(struct blm_arrow_chunk *chunk, struct text_source source,
                               enum blm_arrow_layout layout) {
    const size_t count = chunk->count;
    for (size_t i = 0; i < count; i++) {
        struct blm_slice text = {"", 0};
        if (blm_bit(chunk->present, i)) {
            const size_t place = chunk->places[i];
            const bool sound = layout == BLM_ARROW_VIEWS   ? text_of_view(source, place, &text)
                               : layout == BLM_ARROW_FIXED ? text_of_fixed(source, place, &text)
                                                           : text_of_offsets(source, place, &text);
            if (!sound) return i;
        }
        chunk->texts[i] = text.data;
        chunk->sizes[i] = text.size;
    }
    return count;
}

bloomline_status blm_arrow_read_texts(struct blm_arrow_chunk *chunk,
                                      const struct blm_arrow_field *field,
                                      bloomline_arrow_report *report) {
    const bloomline_status status = find_places(chunk, field, report);
    const enum blm_arrow_layout layout = field->type.layout;
    const struct text_source source =
        layout == BLM_ARROW_NULLS ? (struct text_source){0} : source_of(field);
    /* Polars keeps all its strings as views, so they get a copy of the loop to themselves. */
    const size_t sound = layout == BLM_ARROW_VIEWS ? gather_texts(chunk, source, BLM_ARROW_VIEWS)
                                                   : gather_texts(chunk, source, layout);
    if (sound == chunk->count) return status;
    return stop_at(chunk, sound, report, BLOOMLINE_ERROR_ARGUMENT,
                   "a string lies outside its buffer");
}

static void spell_uuid(uint8_t *to, const uint8_t *bytes) {
    static const uint8_t digits[] = "0123456789abcdef";
    for (size_t i = 0; i < BLM_UUID_SIZE; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *to++ = '-';
        *to++ = digits[bytes[i] >> 4];
        *to++ = digits[bytes[i] & 15];
    }
}

bloomline_status blm_arrow_read_respelt(struct blm_arrow_chunk *chunk,
                                        const struct blm_arrow_field *field, uint8_t *room,
                                        bloomline_arrow_report *report) {
    const bloomline_status status = blm_arrow_read_texts(chunk, field, report);
    const bool binary = field->type.binary;
    for (size_t i = 0; i < chunk->count; i++, room += BLM_UUID_TEXT_SIZE) {
        uint8_t bytes[BLM_UUID_SIZE];
        if (!blm_decode_uuid(bytes, (struct blm_slice){chunk->texts[i], chunk->sizes[i]}, binary))
            continue;
        if (binary)
            spell_uuid(room, bytes);
        else
            memcpy(room, bytes, sizeof bytes);
        chunk->texts[i] = room;
        chunk->sizes[i] = binary ? BLM_UUID_TEXT_SIZE : BLM_UUID_SIZE;
    }
    chunk->keys = bloomline_keys_sized(chunk->texts, chunk->sizes, chunk->count);
    return status;
}

static bloomline_status read_words(struct blm_arrow_chunk *chunk,
                                   const struct blm_arrow_field *field,
                                   bloomline_arrow_report *report) {
    bloomline_status status = BLOOMLINE_OK;
    if (field->type.layout == BLM_ARROW_TIMES && !blm_arrow_is_dictionary(field))
        convert_times(chunk, field);
    else
        status = gather_words(chunk, field, report);
    const bloomline_number number = field->type.number ? field->type.number : BLOOMLINE_U64;
    chunk->numbers = (const char *)chunk->words;
    chunk->stride = sizeof *chunk->words;
    chunk->keys = bloomline_keys_numbers(chunk->words, number, chunk->stride, chunk->count);
    return status;
}

bloomline_status blm_arrow_read_keys(struct blm_arrow_chunk *chunk,
                                     const struct blm_arrow_field *field,
                                     bloomline_arrow_report *report) {
    if (blm_arrow_is_in_place(field)) {
        chunk->keys = blm_arrow_keys_in_place(field, chunk->first, chunk->count);
        chunk->numbers = value_at(field, field->start + chunk->first);
        chunk->stride = field->type.width;
        return BLOOMLINE_OK;
    }
    if (field->type.layout < BLM_ARROW_FIXED) return read_words(chunk, field, report);
    const bloomline_status status = blm_arrow_read_texts(chunk, field, report);
    chunk->keys = bloomline_keys_sized(chunk->texts, chunk->sizes, chunk->count);
    return status;
}
