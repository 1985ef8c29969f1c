#include "redis/filter/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* From docs/format-filter.md. */
enum { HEADER_SIZE = 128, TABLE_ENTRY_SIZE = 64, CHECKSUM_OFFSET = 32 };

static bloomline_status file_fault(const struct blm_push_source *source, bloomline_status status) {
    const int cause = errno;
    const char *text = bloomline_status_text(status);
    if (status == BLOOMLINE_ERROR_IO) text = strerror(cause);
    if (status == BLOOMLINE_ERROR_FORMAT) text = "not a filter file";
    blm_fault_write(blm_redis_fault(source->redis), "%.400s: %s", source->path, text);
    errno = cause;
    return status;
}

static void describe(struct blm_push_source *source, const bloomline_filter *filter) {
    source->info = (bloomline_info)BLOOMLINE_INFO_INIT;
    bloomline_describe(filter, &source->info);
    for (uint32_t i = 0; i < blm_min(source->info.stages, BLM_MAX_SHARED_TABLES); i++)
        bloomline_describe_stage(filter, i, &source->stages[i]);
}

void blm_push_source_of_filter(struct blm_push_source *out, bloomline_redis *redis,
                               const bloomline_filter *filter) {
    *out = (struct blm_push_source){.redis = redis, .filter = filter, .descriptor = -1};
    describe(out, filter);
}

/* The core checks the head through a mapping, of which nothing more is touched. The bits are
 * checked as they are sent, so that a file which changes meanwhile is never published. */
static bloomline_status read_head(struct blm_push_source *source) {
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (source->descriptor < 0 || fstat(source->descriptor, &file) != 0) return BLOOMLINE_ERROR_IO;
    const size_t size = (size_t)file.st_size;
    uint8_t *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, source->descriptor, 0);
    if (mapping == MAP_FAILED) return BLOOMLINE_ERROR_IO;
    bloomline_options options = BLOOMLINE_OPTIONS_INIT;
    options.flags = BLOOMLINE_TRUST_BITS;
    bloomline_filter *view;
    const bloomline_status status = bloomline_view(&view, mapping, size, &options);
    if (!status) {
        describe(source, view);
        source->offset = size - source->info.bytes;
        for (size_t i = 0; i < blm_min(source->info.stages, BLM_MAX_SHARED_TABLES); i++)
            source->checksums[i] =
                blm_load64(mapping + HEADER_SIZE + i * TABLE_ENTRY_SIZE + CHECKSUM_OFFSET);
        XXH3_64bits_reset(&source->checksum);
    }
    bloomline_free(view);
    munmap(mapping, size);
    return status;
}

bloomline_status blm_push_source_open(struct blm_push_source *out, bloomline_redis *redis,
                                      const char *path) {
    *out = (struct blm_push_source){.redis = redis, .path = path, .descriptor = -1};
    struct stat file;
    const bool in_pieces = stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size;
    const bloomline_status status =
        in_pieces ? read_head(out) : bloomline_load(&out->loaded, path, NULL);
    if (status) return file_fault(out, status);
    out->filter = out->loaded;
    if (out->filter) describe(out, out->filter);
    return BLOOMLINE_OK;
}

void blm_push_source_close(struct blm_push_source *source) {
    if (source->descriptor >= 0) close(source->descriptor);
    bloomline_free(source->loaded);
}

bloomline_status blm_push_source_read(struct blm_push_source *source, uint8_t *to, size_t size) {
    const uint64_t offset = source->offset;
    source->offset += size;
    if (source->filter) {
        const bloomline_status status = bloomline_export_bits(source->filter, offset, to, size);
        return status ? blm_redis_refuse(source->redis, status) : BLOOMLINE_OK;
    }
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(source->descriptor, to + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0)
            return file_fault(source, got ? BLOOMLINE_ERROR_IO : BLOOMLINE_ERROR_TRUNCATED);
        done += (size_t)got;
    }
    XXH3_64bits_update(&source->checksum, to, size);
    return BLOOMLINE_OK;
}

bloomline_status blm_push_source_end_table(struct blm_push_source *source, size_t index) {
    if (source->filter) return BLOOMLINE_OK;
    const bool intact = XXH3_64bits_digest(&source->checksum) == source->checksums[index];
    XXH3_64bits_reset(&source->checksum);
    return intact ? BLOOMLINE_OK : file_fault(source, BLOOMLINE_ERROR_CORRUPT);
}
