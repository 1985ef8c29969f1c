#include "scan/narrow.h"

#include <inttypes.h>
#include <pcap/pcap.h>

#include "common/report.h"
#include "scan/capture/records.h"

struct program {
    uint32_t link;
    struct bpf_program code;
};

bool narrow_interface(pcap_t *pcap, const char *name, const char *expression) {
    struct bpf_program code;
    bool done = pcap_compile(pcap, &code, expression, 1, PCAP_NETMASK_UNKNOWN) == 0;
    if (done) {
        done = pcap_setfilter(pcap, &code) == 0;
        pcap_freecode(&code);
    }
    if (!done) fail("--filter on %s: %s", name, pcap_geterr(pcap));
    return done;
}

static bool compile(struct program *program, const char *expression,
                    char problem[PCAP_ERRBUF_SIZE]) {
    const int link = program->link == BLOOMLINE_LINK_RAW ? DLT_RAW : (int)program->link;
    pcap_t *pcap = pcap_open_dead(link, SNAP_LENGTH);
    const bool done =
        pcap && !pcap_compile(pcap, &program->code, expression, 1, PCAP_NETMASK_UNKNOWN);
    snprintf(problem, PCAP_ERRBUF_SIZE, "%s", pcap ? pcap_geterr(pcap) : "out of memory");
    if (pcap) pcap_close(pcap);
    return done;
}

/* Between them these links know every word of the language that applies to a link of ours. */
bool check_expression(const char *expression) {
    static const uint32_t links[] = {BLOOMLINE_LINK_RADIOTAP, BLOOMLINE_LINK_SLL2,
                                     BLOOMLINE_LINK_ETHERNET};
    char problem[PCAP_ERRBUF_SIZE];
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        struct program program = {.link = links[i]};
        if (!compile(&program, expression, problem)) continue;
        pcap_freecode(&program.code);
        return true;
    }
    fail("--filter: %s", problem);
    return false;
}

static size_t program_count(const struct narrower *narrower) {
    return narrower->programs.size / sizeof(struct program);
}

bool narrower_choose_link(struct narrower *narrower, uint32_t link) {
    const struct program *programs = narrower->programs.data;
    for (narrower->chosen = 0; narrower->chosen < program_count(narrower); narrower->chosen++)
        if (programs[narrower->chosen].link == link) return true;
    struct program program = {.link = link};
    char problem[PCAP_ERRBUF_SIZE];
    if (!compile(&program, narrower->expression, problem)) {
        fail("--filter on link type %" PRIu32 ": %s", link, problem);
        return false;
    }
    if (blm_vector_append(&narrower->programs, &program, sizeof program)) return true;
    pcap_freecode(&program.code);
    fail_status("--filter", BLOOMLINE_ERROR_MEMORY);
    return false;
}

bool narrower_passes(const struct narrower *narrower, const void *packet, uint32_t size,
                     uint32_t full_size) {
    const struct program *programs = narrower->programs.data;
    const struct pcap_pkthdr header = {.caplen = size, .len = full_size};
    return pcap_offline_filter(&programs[narrower->chosen].code, &header, packet) != 0;
}

void narrower_destroy(struct narrower *narrower) {
    struct program *programs = narrower->programs.data;
    for (size_t i = 0; i < program_count(narrower); i++) pcap_freecode(&programs[i].code);
    free(programs);
}
