/* packet_list_fields <CAPTURE: prints every field, one a line, after its packet's number. */
#include "fuzz.h"
#include "samples.h"
#include "scan/capture/chunker.h"

static void print_line(void *number, const bloomline_field *field) {
    printf("%zu ", *(size_t *)number);
    print_field(stdout, field);
    putchar('\n');
}

static ssize_t read_stream(void *stream, void *to, size_t size) {
    return (ssize_t)fread(to, 1, size, stream);
}

int main(void) {
    struct chunker chunker = {.read = read_stream, .source = stdin};
    struct chunk chunk;
    REQUIRE(chunk_init(&chunk, CHUNK_SIZE));
    for (size_t number = 1; !chunker.finished;) {
        chunker_fill(&chunker, &chunk);
        for (const struct run *run = chunk.runs; run < chunk.runs + chunk.run_count; run++)
            for (size_t i = 0; i < run->count; i++, number++)
                bloomline_packet_fields(run->packets[i], run->sizes[i], run->interface.link,
                                        print_line, &number);
    }
    REQUIRE(!chunker.framing.problem);
    chunk_destroy(&chunk);
    chunker_destroy(&chunker);
    return 0;
}
