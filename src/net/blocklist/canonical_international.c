#include "net/blocklist/canonical_international.h"

#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

enum { LONGEST_LABEL = 63 };

/* ---- Punycode (RFC 3492) ---- */

enum {
    BASE = 36,
    LOWEST_THRESHOLD = 1,
    HIGHEST_THRESHOLD = 26,
    SKEW = 38,
    DAMP = 700,
    FIRST_BIAS = 72,
    ASCII = 128
};

struct output {
    char *text;
    size_t size; /* goes on counting when the text is full */
};

static void put(struct output *out, uint32_t c) {
    if (out->size < LONGEST_LABEL) out->text[out->size] = (char)c;
    out->size++;
}

static void put_number(struct output *out, uint32_t number, uint32_t bias) {
    static const char digits[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (uint32_t step = BASE;; step += BASE) {
        const uint32_t threshold =
            step <= bias ? LOWEST_THRESHOLD : (uint32_t)blm_min(step - bias, HIGHEST_THRESHOLD);
        if (number < threshold) break;
        put(out, (uint8_t)digits[threshold + (number - threshold) % (BASE - threshold)]);
        number = (number - threshold) / (BASE - threshold);
    }
    put(out, (uint8_t)digits[number]);
}

static uint32_t next_bias(uint32_t delta, uint32_t written, bool is_first) {
    enum { SPAN = BASE - LOWEST_THRESHOLD };
    delta /= is_first ? DAMP : 2;
    delta += delta / written;
    uint32_t bias = 0;
    for (; delta > SPAN * HIGHEST_THRESHOLD / 2; delta /= SPAN) bias += BASE;
    return bias + (SPAN + 1) * delta / (delta + SKEW);
}

static uint32_t lowest_from(const uint32_t *letters, size_t count, uint32_t floor) {
    uint32_t lowest = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        if (letters[i] >= floor && letters[i] < lowest) lowest = letters[i];
    return lowest;
}

static void encode(struct output *out, const uint32_t *letters, size_t count) {
    const bool is_ascii = lowest_from(letters, count, ASCII) == UINT32_MAX;
    for (const char *prefix = is_ascii ? "" : "xn--"; *prefix; prefix++) put(out, (uint8_t)*prefix);
    const size_t start = out->size;
    for (size_t i = 0; i < count; i++)
        if (letters[i] < ASCII) put(out, letters[i]);
    const uint32_t plain = (uint32_t)(out->size - start);
    if (plain && !is_ascii) put(out, '-');
    for (uint32_t written = plain, letter = ASCII, delta = 0, bias = FIRST_BIAS; written < count;
         letter++, delta++) {
        const uint32_t next = lowest_from(letters, count, letter);
        delta += (next - letter) * (written + 1);
        letter = next;
        for (size_t i = 0; i < count; i++) {
            delta += letters[i] < letter;
            if (letters[i] != letter) continue;
            put_number(out, delta, bias);
            bias = next_bias(delta, written + 1, written == plain);
            written++;
            delta = 0;
        }
    }
}

/* ---- Code points ---- */

enum {
    SHARP_S = 0xDF,
    FINAL_SIGMA = 0x3C2,
    NON_JOINER = 0x200C,
    JOINER = 0x200D,
    IDEOGRAPHIC_STOP = 0x3002,
    OBJECT_REPLACEMENT = 0xFFFC,
    REPLACEMENT = 0xFFFD
};

/* No code point has a longer compatibility form. */
enum { LONGEST_FOLD = 18 };

static bool is_dot(uint32_t code) {
    return code == '.' || code == IDEOGRAPHIC_STOP || code == 0xFF0E || code == 0xFF61;
}

/* Marks of direction do not show either, but they change what does, so no name has them. */
static bool is_ignored(uint32_t code) {
    return uc_is_property_default_ignorable_code_point(code) &&
           !uc_is_property_bidi_control(code) &&
           !uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Cn);
}

static bool is_of_a_word(uint32_t code) {
    return uc_is_general_category_withtable(code, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_Mn |
                                                      UC_CATEGORY_MASK_Mc | UC_CATEGORY_MASK_Nd);
}

/* The punctuation that RFC 5892 lets registries use. */
static bool joins_words(uint32_t code) {
    return code == '-' || code == '_' || code == 0xB7 || code == 0x375 || code == 0x5F3 ||
           code == 0x5F4 || code == 0xF0B || code == 0x30FB;
}

static bool may_be_in_label(uint32_t code) {
    if (code < ASCII) return is_of_a_word(code) || joins_words(code);
    return !uc_is_general_category_withtable(code, UC_CATEGORY_MASK_C | UC_CATEGORY_MASK_Z) &&
           !is_dot(code) && code != OBJECT_REPLACEMENT && code != REPLACEMENT;
}

/* Folds case and compatibility forms. Returns the count, or 0 if no label may hold the result. */
static size_t fold(uint32_t code, uint32_t out[LONGEST_FOLD]) {
    size_t count = LONGEST_FOLD;
    if (!u32_casefold(&code, 1, NULL, UNINORM_NFKC, out, &count)) return 0;
    for (size_t i = 0; i < count; i++)
        if (!may_be_in_label(out[i])) return 0;
    return count;
}

enum blm_letter blm_letter_of(uint32_t code) {
    if (is_dot(code)) return BLM_LETTER_DOT;
    if (is_ignored(code)) return BLM_LETTER_IGNORED;
    if (uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Ll | UC_CATEGORY_MASK_Lu))
        return BLM_LETTER;
    uint32_t folded[LONGEST_FOLD];
    if (!fold(code, folded)) return BLM_NO_LETTER;
    return uc_is_general_category_withtable(*folded, UC_CATEGORY_MASK_P) && !joins_words(*folded)
               ? BLM_NO_LETTER
               : BLM_LETTER;
}

/* ---- Labels ---- */

/* Three code points can compose into one. With more marks in a row libunistring would allocate. */
enum { MOST_LETTERS = 3 * LONGEST_LABEL, MOST_MARKS = 48 };

struct letters {
    size_t count;
    uint32_t codes[MOST_LETTERS + LONGEST_FOLD];
};

/* Where a script needs one, a joiner is part of the spelling (RFC 5892, A.1 and A.2). */
static bool joiner_counts(uint32_t joiner, const struct letters *before) {
    if (!before->count) return false;
    const uint32_t last = before->codes[before->count - 1];
    const int type = uc_joining_type(last);
    return uc_combining_class(last) == UC_CCC_VR ||
           (joiner == NON_JOINER &&
            (type == UC_JOINING_TYPE_D || type == UC_JOINING_TYPE_L || type == UC_JOINING_TYPE_T));
}

/* The rules of 2003 also fold the sharp s and the final sigma, and drop all joiners. */
static bool map_label(struct letters *out, struct blm_text label, bool as_in_2003) {
    out->count = 0;
    for (size_t at = 0, marks = 0; at < label.size;) {
        uint32_t code, *end = out->codes + out->count;
        at += (size_t)u8_mbtouc(&code, (const uint8_t *)label.at + at, label.size - at);
        const bool is_joiner = code == JOINER || code == NON_JOINER;
        const bool stays = !as_in_2003 && (code == SHARP_S || code == FINAL_SIGMA ||
                                           (is_joiner && joiner_counts(code, out)));
        size_t added = 1;
        if (stays || code < ASCII)
            *end = stays ? code : (uint8_t)blm_lower((char)code);
        else if (is_ignored(code))
            continue;
        else
            added = fold(code, end);
        marks = added && uc_combining_class(*end) ? marks + added : 0;
        out->count += added;
        if (!added || out->count > MOST_LETTERS || marks > MOST_MARKS) return false;
    }
    return true;
}

static bool has_symbol(const struct letters *letters) {
    for (size_t i = 0; i < letters->count; i++) {
        const uint32_t code = letters->codes[i];
        if (code >= ASCII && code != JOINER && code != NON_JOINER && !is_of_a_word(code) &&
            !joins_words(code))
            return true;
    }
    return false;
}

/* Only the rules of 2003 allow a symbol, such as an emoji, so its label was made under those. */
static bool convert_label(struct output *out, struct blm_text label) {
    struct letters letters;
    if (!map_label(&letters, label, false) ||
        (has_symbol(&letters) && !map_label(&letters, label, true)))
        return false;
    uint32_t composed[3 * MOST_LETTERS];
    size_t count = sizeof composed / sizeof *composed;
    if (!u32_normalize(UNINORM_NFC, letters.codes, letters.count, composed, &count) ||
        count > LONGEST_LABEL ||
        (count && uc_is_general_category_withtable(*composed, UC_CATEGORY_MASK_M)))
        return false;
    encode(out, composed, count);
    return out->size <= LONGEST_LABEL;
}

/* Takes the last label off the name, and the dot before it. */
static struct blm_text take_last_label(struct blm_text *name, bool *is_ascii) {
    const struct blm_text whole = *name;
    *is_ascii = true;
    for (size_t end = whole.size; name->size; end = name->size) {
        const uint8_t *start = (const uint8_t *)whole.at;
        uint32_t code = REPLACEMENT;
        const uint8_t *before = u8_prev(&code, start + end, start);
        name->size = before ? (size_t)(before - start) : end - 1;
        if (before && is_dot(code)) return blm_from(whole, end);
        *is_ascii &= start[end - 1] < ASCII;
    }
    return whole;
}

struct blm_text blm_name_to_ascii(struct blm_text name, char *room, size_t room_size) {
    size_t start = room_size;
    while (name.size && start) {
        bool is_ascii;
        struct blm_text label = take_last_label(&name, &is_ascii);
        char ascii[LONGEST_LABEL];
        struct output converted = {ascii, 0};
        if (!is_ascii && convert_label(&converted, label))
            label = (struct blm_text){ascii, converted.size};
        const size_t size = blm_min(label.size, start);
        start -= size;
        memcpy(room + start, label.at + label.size - size, size);
        if (start && name.size) room[--start] = '.';
    }
    return (struct blm_text){room + start, room_size - start};
}
