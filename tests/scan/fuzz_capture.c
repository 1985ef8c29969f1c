/* Frames any bytes as a capture. The packets must not depend on where reads end, and a copy made by
 * the writer must hold the same ones. */
#include "fuzz.h"
#include "memory_chunker.h"
#include "scan/capture/writer.h"

enum { LARGE_CHUNK = 4096 };

struct reading {
    uint64_t digest;
    const char *problem;
};

static void add_run(struct reading *reading, const struct run *run, FILE *copy,
                    struct writer *writer) {
    if (copy && !run_holds_packets(run)) REQUIRE(write_record(copy, writer, run));
    for (size_t i = 0; i < run->count; i++) {
        const struct blm_slice record = packet_record(run, i);
        REQUIRE(record_header_size(run->kind) + run->sizes[i] <= record.size);
        reading->digest = bloomline_hash(record.data, record.size,
                                         reading->digest + packet_nanoseconds(run, i) +
                                             run->interface.link + run->sizes[i]);
        REQUIRE(run->has_cut_packets || packet_full_size(run, i) == run->sizes[i]);
        struct run one = *run;
        one.packets += i;
        one.sizes += i;
        one.count = 1;
        uint64_t time;
        run_nanoseconds(&one, &time);
        REQUIRE(time == packet_nanoseconds(run, i));
        if (copy) write_packets(copy, &one, &(uint64_t){1});
    }
}

static struct reading read_all(struct blm_slice capture, struct chunk *chunk, FILE *copy) {
    struct chunker chunker = chunker_of(&capture);
    struct writer writer = {0};
    struct reading reading = {0};
    while (!chunker.finished) {
        chunker_fill(&chunker, chunk);
        REQUIRE(blm_max(chunk->run_count, chunk->packet_count) <= chunk_most_records(chunk->size));
        for (size_t i = 0; i < chunk->run_count; i++)
            add_run(&reading, &chunk->runs[i], copy, &writer);
    }
    reading.problem = chunker.framing.problem;
    chunker_destroy(&chunker);
    return reading;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct chunk chunk;
    if (!chunk.buffer) REQUIRE(chunk_init(&chunk, LARGE_CHUNK));
    char *copy = NULL;
    size_t copy_size = 0;
    FILE *copying = open_memstream(&copy, &copy_size);
    REQUIRE(copying);

    chunk.size = LARGE_CHUNK;
    const struct reading first = read_all((struct blm_slice){data, size}, &chunk, copying);
    REQUIRE(fclose(copying) == 0);
    chunk.size = 1 + size % 199;
    const struct reading second = read_all((struct blm_slice){data, size}, &chunk, NULL);
    REQUIRE(first.digest == second.digest && first.problem == second.problem);
    const struct reading third = read_all((struct blm_slice){copy, copy_size}, &chunk, NULL);
    REQUIRE(first.digest == third.digest && !third.problem == (copy_size > 0));
    free(copy);
    return 0;
}
