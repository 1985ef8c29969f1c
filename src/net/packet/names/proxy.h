/* The header that a load balancer puts before a client's data: HAProxy's PROXY protocol. */
#ifndef BLM_PROXY_H
#define BLM_PROXY_H

#include "net/packet/names/sink.h"

/* Passes over the headers at the start of the bytes. BLM_FOREIGN says that other data follows them,
 * from `used` on. */
struct blm_step blm_skip_proxy_headers(struct blm_slice bytes);

#endif
