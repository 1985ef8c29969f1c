#include "guard/xdp/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guard/xdp/tables.h"

extern const unsigned char guard_bpf[];
extern const size_t guard_bpf_size;

static struct bpf_program *entry_of(const struct bpf_object *program, enum xdp_framing framing) {
    static const char *const names[] = {"guard_ethernet", "guard_bare_ip", "guard_decrypted"};
    return bpf_object__find_program_by_name(program, names[framing]);
}

uint32_t xdp_ethernet_flags(void) {
    enum { HAS_FRAGS = 1 << 5 }; /* which older headers lack */
    static const struct bpf_insn pass[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = XDP_PASS},
                                           {.code = BPF_JMP | BPF_EXIT}};
    static const struct bpf_prog_load_opts options = {.sz = sizeof options,
                                                      .prog_flags = HAS_FRAGS};
    const int probe = bpf_prog_load(BPF_PROG_TYPE_XDP, NULL, "", pass, 2, &options);
    if (probe < 0) return 0;
    close(probe);
    return HAS_FRAGS;
}

static bool copy_into(const struct bpf_map *map, const struct blm_vector *contents) {
    void *mapping =
        mmap(NULL, contents->size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    if (mapping == MAP_FAILED) return false;
    memcpy(mapping, contents->data, contents->size);
    return munmap(mapping, contents->size) == 0;
}

static bool set_size(struct bpf_object *program, const char *name, uint32_t count) {
    return bpf_map__set_max_entries(bpf_object__find_map_by_name(program, name), count) == 0;
}

/* The maps that last from one list to the next. */
static bool set_up_lasting_maps(struct bpf_object *program, const struct bpf_object *before,
                                bool is_controlled) {
    static const char *const names[] = {"counters", "events", "hits", "rules", "ban_screen"};
    bool done = set_size(program, "hits", is_controlled ? XDP_SLOTS : 1) &&
                set_size(program, "ban_screen", 1);
    for (size_t i = 0; done && before && i < sizeof names / sizeof *names; i++)
        done = bpf_map__reuse_fd(bpf_object__find_map_by_name(program, names[i]),
                                 bpf_object__find_map_fd_by_name(before, names[i])) == 0;
    return done;
}

static bool load(struct bpf_object *program, const struct xdp_tables *tables) {
    enum { TABLES = 2 + XDP_FAMILIES };
    const struct {
        struct bpf_map *map;
        const struct blm_vector *contents;
    } maps[TABLES] = {
        {bpf_object__find_map_by_name(program, "blocks"), &tables->blocks},
        {bpf_object__find_map_by_name(program, "slots"), &tables->slots},
        {bpf_object__find_map_by_name(program, "ipv4_ranges"), &tables->ranges[XDP_IPV4]},
        {bpf_object__find_map_by_name(program, "ipv6_ranges"), &tables->ranges[XDP_IPV6]},
        {bpf_object__find_map_by_name(program, "mapped_ranges"), &tables->ranges[XDP_MAPPED]},
    };
    for (size_t i = 0; i < TABLES; i++) {
        const size_t count = maps[i].contents->size / bpf_map__value_size(maps[i].map);
        if (bpf_map__set_max_entries(maps[i].map, (uint32_t)count) != 0) return false;
    }
    if (bpf_map__set_initial_value(bpf_object__find_map_by_name(program, ".rodata"),
                                   &tables->constants, sizeof tables->constants) != 0 ||
        bpf_program__set_flags(entry_of(program, XDP_ETHERNET), xdp_ethernet_flags()) != 0 ||
        bpf_object__load(program) != 0)
        return false;
    for (size_t i = 0; i < TABLES; i++)
        if (!copy_into(maps[i].map, maps[i].contents)) return false;
    return true;
}

struct bpf_object *xdp_program_load(const bloomline_blocklist *list, const uint16_t *slots,
                                    struct xdp_policy policy, const struct bpf_object *before) {
    struct xdp_tables *tables = xdp_tables_build(list, slots);
    if (!tables) {
        errno = ENOMEM;
        return NULL;
    }
    tables->constants.policy = policy;
    static const struct bpf_object_open_opts options = {.sz = sizeof options,
                                                        .object_name = "guard"};
    struct bpf_object *program = bpf_object__open_mem(guard_bpf, guard_bpf_size, &options);
    const bool loaded =
        program && set_up_lasting_maps(program, before, slots) && load(program, tables);
    const int cause = errno;
    xdp_tables_free(tables);
    if (loaded) return program;
    bpf_object__close(program);
    errno = cause;
    return NULL;
}

int xdp_program_entry(const struct bpf_object *program, enum xdp_framing framing) {
    return bpf_program__fd(entry_of(program, framing));
}

int xdp_program_events(const struct bpf_object *program) {
    return bpf_object__find_map_fd_by_name(program, "events");
}

/* Sums the first `count` numbers of an element of a per-CPU array. */
static bool sum_cpus(const struct bpf_object *program, const char *name, uint32_t index,
                     uint64_t *sums, size_t count) {
    memset(sums, 0, count * sizeof *sums);
    const struct bpf_map *map = bpf_object__find_map_by_name(program, name);
    const size_t size = bpf_map__value_size(map);
    const int cpus = libbpf_num_possible_cpus();
    uint64_t *each = cpus > 0 ? calloc((size_t)cpus, size) : NULL;
    const bool read = each && bpf_map_lookup_elem(bpf_map__fd(map), &index, each) == 0;
    for (size_t cpu = 0; read && cpu < (size_t)cpus; cpu++)
        for (size_t i = 0; i < count; i++) sums[i] += each[cpu * size / sizeof *each + i];
    free(each);
    return read;
}

bool xdp_program_count(const struct bpf_object *program, uint64_t outcomes[XDP_OUTCOMES]) {
    return sum_cpus(program, "counters", 0, outcomes, XDP_OUTCOMES);
}

bool xdp_program_count_hits(const struct bpf_object *program, uint32_t slot, struct xdp_hits *out) {
    return sum_cpus(program, "hits", slot, out->by_side, 2);
}
