/* Holds the sift, in each width that this CPU runs, to the decoder and the readers. */
#ifndef PACKET_SIFTERS_H
#define PACKET_SIFTERS_H

#include <stddef.h>
#include <stdint.h>

/* Aborts on a difference, and returns how many packets were plain. */
size_t check_sifters(const void *const *packets, const uint32_t *sizes, size_t count,
                     uint32_t link);

#endif
