#include "guard/lists.h"

#include <sys/stat.h>

#include "common/report.h"
#include "common/stored.h"
#include "guard/control/rules.h"

/* Returns false if memory ran out. */
static bool find_slot(uint16_t *out, struct list_slots *slots, const char *name) {
    uint16_t slot = 0;
    while (slot < slots->count && strcmp(slots->names[slot], name) != 0) slot++;
    *out = slot < LIST_SLOTS ? slot : UNKNOWN_SLOT;
    if (*out < slots->count) return true;
    slots->names[slot] = strdup(name);
    slots->count += slots->names[slot] != NULL;
    return slots->names[slot];
}

static bool assign_slots(struct loaded_list *list, struct list_slots *slots) {
    size_t count = 0;
    while (bloomline_blocklist_list_name(list->blocklist, count)) count++;
    list->slots = calloc(count + 1, sizeof *list->slots);
    uint16_t fixed;
    bool assigned =
        list->slots && find_slot(&fixed, slots, RULES_LIST) && find_slot(&fixed, slots, "");
    for (size_t i = 0; assigned && i < count; i++)
        assigned =
            find_slot(&list->slots[i], slots, bloomline_blocklist_list_name(list->blocklist, i));
    return assigned || !fail_status("guard", BLOOMLINE_ERROR_MEMORY);
}

bool list_load(struct loaded_list *out, const char *path, struct list_slots *slots) {
    struct stat facts;
    *out = (struct loaded_list){0};
    if (stat(path, &facts) == 0) out->modified = (uint64_t)facts.st_mtime;
    out->blocklist = open_blocklist_file(path, HOLD_PRIVATELY);
    return out->blocklist && assign_slots(out, slots);
}

void list_free(struct loaded_list *list) {
    bloomline_blocklist_free(list->blocklist);
    free(list->slots);
}

void slots_free(struct list_slots *slots) {
    for (size_t i = 0; i < slots->count; i++) free(slots->names[i]);
}
