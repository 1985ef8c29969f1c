/* xxHash, inlined, so that no library needs it at run time. */
#ifndef BLM_XXH3_H
#define BLM_XXH3_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#if XXH_VERSION_NUMBER < 800
#error "XXH3's output is stable only from xxHash 0.8.0"
#endif

#endif
