/* The questions of DNS messages (RFC 1035), and the aliases and addresses in their answer sections.
 */
#ifndef BLM_DNS_H
#define BLM_DNS_H

#include "net/packet/names/sink.h"

/* Returns whether the bytes end before a field that is wanted. */
bool blm_dns_read_message(struct blm_slice message, const struct blm_field_sink *sink);

/* Reads messages as TCP carries them. The fields in the first `seen` bytes were visited before. */
struct blm_step blm_dns_read_stream(struct blm_slice bytes, size_t seen,
                                    const struct blm_field_sink *sink);

#endif
