/* Windows DNS logs put its size before each label of a name: (3)bad(7)example(0). Where a message
 * points to an earlier name, they show the pointer too: (3)www[C00C](3)bad(7)example(0). */
#include "net/search/read/log_reader.h"

enum { LONGEST_NAME = 255, POINTER_SIZE = sizeof "[C00C]" - 1 };

/* Takes "(12)" off the front, and returns the number; negative if it is not there. */
static int take_size(struct blm_text *rest) {
    if (rest->size > POINTER_SIZE && rest->at[0] == '[' && rest->at[POINTER_SIZE - 1] == ']' &&
        !blm_has(blm_head(*rest, POINTER_SIZE), '\n'))
        *rest = blm_from(*rest, POINTER_SIZE);
    if (!blm_take_prefix(rest, "(")) return -1;
    const struct blm_text digits = blm_head(*rest, blm_leading_digits(blm_head(*rest, 2)));
    *rest = blm_from(*rest, digits.size);
    return blm_take_prefix(rest, ")") ? blm_small_number(digits) : -1;
}

size_t blm_take_counted_name(struct blm_reader *reader, size_t start) {
    struct blm_text rest = blm_from(reader->text, start);
    char name[LONGEST_NAME];
    size_t size = 0;
    for (int label; (label = take_size(&rest)) != 0;) {
        if (label < 0 || (size_t)label > rest.size || size + (size_t)label >= sizeof name) return 0;
        for (; label; label--, rest = blm_from(rest, 1)) {
            if (!blm_byte_is(rest.at[0], BLM_BYTE_NAME) || rest.at[0] == '.') return 0;
            name[size++] = rest.at[0];
        }
        name[size++] = '.';
    }
    if (size == 0) return 0;
    const size_t end = (size_t)(rest.at - reader->text.at);
    reader->has_reading = false;
    blm_report(reader, BLOOMLINE_INDICATOR_NAME, start, end, (struct blm_text){name, size - 1});
    return end;
}
