/* International names: the one way from any spelling to Punycode, for entries, texts and packets.
 * It maps as browsers do (UTS 46), and allocates nothing, which rules libidn2 out. */
#ifndef BLM_CANONICAL_INTERNATIONAL_H
#define BLM_CANONICAL_INTERNATIONAL_H

#include "support/text.h"

/* What a code point past ASCII is to a name in running text. */
enum blm_letter {
    BLM_NO_LETTER,     /* it ends a name */
    BLM_LETTER,        /* symbols and wide forms too */
    BLM_LETTER_DOT,    /* it ends a label */
    BLM_LETTER_IGNORED /* such as a soft hyphen, which may stand anywhere and does not show */
};

enum blm_letter blm_letter_of(uint32_t code);

/* Converts each label that is not ASCII. One that cannot be converted stays as it is, so that it
 * does not keep the others from matching. The result ends where the room does, and if it is too
 * long it loses its start. */
struct blm_text blm_name_to_ascii(struct blm_text name, char *room, size_t room_size);

#endif
