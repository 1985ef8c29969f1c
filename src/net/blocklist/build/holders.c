/* What a file says of the lists that hold each entry, beyond its origin. */
#include "net/blocklist/build/image.h"

bool blm_add_holder(struct blm_image *image, const bloomline_blocklist_builder *builder,
                    struct blm_holder holder, uint8_t rule) {
    if (image->has_own_exceptions && blm_list_of(builder, holder.origin)->keeps_exceptions)
        holder.role = (uint8_t)((holder.origin & BLM_ORIGIN_ALLOWS ? BLM_ROLE_OWN : 0) |
                                (rule & BLM_RULE_YIELDS ? BLM_ROLE_YIELDS : 0) |
                                (rule & BLM_RULE_IMPORTANT ? BLM_ROLE_IMPORTANT : 0));
    return blm_vector_append(&image->holders, &holder, sizeof holder);
}

static int rank(const struct blm_holder *holder) {
    const int sort = holder->origin & BLM_ORIGIN_ALLOWS ? holder->role & BLM_ROLE_OWN : 2;
    return sort << 24 | holder->origin % BLM_MAX_LISTS << 8 | holder->role;
}

static int compare_holders(const void *left, const void *right) {
    return rank(left) - rank(right);
}

uint16_t blm_settle_holders(struct blm_image *image, size_t from) {
    struct blm_holder *holders = (struct blm_holder *)image->holders.data + from / sizeof *holders;
    const size_t count = (image->holders.size - from) / sizeof *holders;
    if (count > 1) qsort(holders, count, sizeof *holders, compare_holders);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (rank(&holders[i]) != rank(&holders[kept - 1])) holders[kept++] = holders[i];
    const uint16_t origin = holders[0].origin;
    if (!holders[0].role && (kept == 1 || holders[1].origin != origin))
        memmove(holders, holders + 1, --kept * sizeof *holders);
    image->holders.size = from + kept * sizeof *holders;
    return origin;
}
