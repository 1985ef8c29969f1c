/* Extraction with no blocklist. */
#include <stdlib.h>

#include "net/search/screen/screen.h"

bloomline_status bloomline_extract(const void *text, size_t size,
                                   bloomline_indicator_callback *on_indicator, void *context) {
    if ((!text && size) || !on_indicator) return BLOOMLINE_ERROR_ARGUMENT;
    if (size == 0) return BLOOMLINE_OK;
    blm_screen_step *step = blm_screen_step_for(blm_default_isa());
    if (!step) return BLOOMLINE_ERROR_KERNEL;
    struct {
        struct blm_reader reader;
        struct blm_window window;
    } *scratch = malloc(sizeof *scratch);
    if (!scratch) return BLOOMLINE_ERROR_MEMORY;
    blm_reader_start(&scratch->reader, (struct blm_text){text, size}, on_indicator, context);
    blm_read_screened(&scratch->reader, step, NULL, &scratch->window);
    free(scratch);
    return BLOOMLINE_OK;
}
