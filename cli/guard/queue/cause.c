#include "guard/queue/cause.h"

#include <stdlib.h>

#include "support/numerals.h"

enum { LONGEST_CAUSE = 1024 };

static size_t size_of(const bloomline_field *field) {
    return field->size + field->path_size + field->question_size;
}

static char *copy_to(char **end, const void *bytes, size_t size) {
    if (size) memcpy(*end, bytes, size);
    *end += size;
    return *end - size;
}

/* The path follows the host, which makes the two a URL. */
bloomline_field *cause_copy(const bloomline_field *field) {
    bloomline_field *copy = malloc(sizeof *copy + size_of(field));
    if (!copy) return NULL;
    char *end = (char *)(copy + 1);
    *copy = *field;
    copy->data = copy_to(&end, field->data, field->size);
    copy->path = copy_to(&end, field->path, field->path_size);
    copy->question = copy_to(&end, field->question, field->question_size);
    return copy;
}

bool cause_is_short(const bloomline_field *cause) {
    return size_of(cause) <= LONGEST_CAUSE;
}

/* The hit gets the entry that decides, which may be one that allows. */
static bool is_listed(const void *text, size_t size, const struct moment *now,
                      bloomline_packet_hit *hit) {
    const bloomline_blocklist *const lists[] = {now->overrides, now->new_ban, now->list};
    uint64_t listed = 0;
    hit->entry = BLOOMLINE_NO_ENTRY;
    for (size_t i = 0; i < sizeof lists / sizeof lists[0] && !listed && !hit->entry; i++) {
        if (!lists[i]) continue;
        hit->blocklist = lists[i];
        bloomline_blocklist_check_texts(lists[i], &text, &size, 1, &listed, &hit->entry);
    }
    return listed;
}

bool cause_is_listed(const bloomline_field *cause, const struct moment *now,
                     bloomline_packet_hit *hit) {
    if (cause->question_size && !is_listed(cause->question, cause->question_size, now, hit) &&
        hit->entry)
        return false;
    if (!cause->is_address) return is_listed(cause->data, cause->size + cause->path_size, now, hit);
    char text[BLM_LONGEST_ADDRESS];
    const char *end = blm_write_address(text, cause->data, cause->size);
    return is_listed(text, (size_t)(end - text), now, hit);
}
