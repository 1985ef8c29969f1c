/* Commands in the wire format. hiredis's formatter allocates for every argument, which costs more
 * than the server spends on a lookup. */
#ifndef BLM_REDIS_RESP_H
#define BLM_REDIS_RESP_H

#include "support/vector.h"

enum { BLM_KEY_SIZE = 672 }; /* for any key that we send, with its NUL */

struct blm_resp {
    struct blm_vector bytes;
    size_t commands; /* counts up, ASKING included */
    bool asking;     /* puts ASKING before each command */
    bool failed;     /* memory ran out, so the contents must not be sent */
};

/* Begins a command. Exactly `arguments` arguments must follow its name. */
void blm_resp_command(struct blm_resp *out, const char *name, size_t arguments);
void blm_resp_text(struct blm_resp *out, const char *text);
void blm_resp_number(struct blm_resp *out, uint64_t number);
void blm_resp_hex(struct blm_resp *out, uint64_t number); /* 16 digits */

/* Begins an EVAL on one key. Exactly `arguments` arguments must follow. */
void blm_resp_script(struct blm_resp *out, const char *script, const char *key, size_t arguments);

/* An argument for the caller to fill before the next call, or NULL if memory ran out. */
uint8_t *blm_resp_blank(struct blm_resp *out, size_t size);

void blm_resp_free(struct blm_resp *out);

#endif
