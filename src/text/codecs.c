#define ZLIB_CONST
#include "text/codecs.h"

#include <bzlib.h>
#include <errno.h>
#include <iconv.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static void advance(struct blm_flow *flow, size_t in_left, size_t room_left) {
    flow->in = blm_from(flow->in, flow->in.size - in_left);
    flow->out += flow->room - room_left;
    flow->room = room_left;
}

static enum blm_step outcome(bool goes_on, bool ends_member, bool lacks_memory) {
    if (goes_on) return BLM_STEP_WITHIN;
    if (ends_member) return BLM_STEP_BETWEEN;
    return lacks_memory ? BLM_STEP_NO_MEMORY : BLM_STEP_DAMAGED;
}

static enum blm_step step_gzip(void *state, struct blm_flow *flow) {
    enum { WITH_GZIP_HEADER = 16 };
    z_stream *stream = state;
    if (!stream->state && inflateInit2(stream, WITH_GZIP_HEADER + MAX_WBITS) != Z_OK)
        return BLM_STEP_NO_MEMORY;
    stream->next_in = (const Bytef *)flow->in.at;
    stream->avail_in = (uInt)flow->in.size;
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)flow->room;
    const int status = inflate(stream, Z_NO_FLUSH);
    advance(flow, stream->avail_in, stream->avail_out);
    if (status == Z_STREAM_END) inflateReset(stream);
    return outcome(status == Z_OK || status == Z_BUF_ERROR, status == Z_STREAM_END,
                   status == Z_MEM_ERROR);
}

static void end_gzip(void *state) {
    inflateEnd(state);
}

static enum blm_step step_zstd(void *state, struct blm_flow *flow) {
    ZSTD_DCtx **context = state;
    if (!*context) {
        if (!(*context = ZSTD_createDCtx())) return BLM_STEP_NO_MEMORY;
        ZSTD_DCtx_setParameter(*context, ZSTD_d_windowLogMax, BLM_LARGEST_WINDOW_LOG);
    }
    ZSTD_inBuffer in = {flow->in.at, flow->in.size, 0};
    ZSTD_outBuffer out = {flow->out, flow->room, 0};
    const size_t result = ZSTD_decompressStream(*context, &out, &in);
    advance(flow, in.size - in.pos, out.size - out.pos);
    const ZSTD_ErrorCode error = ZSTD_getErrorCode(result);
    if (error == ZSTD_error_frameParameter_windowTooLarge) return BLM_STEP_WINDOW_TOO_LARGE;
    return outcome(result && !error, !result, error == ZSTD_error_memory_allocation);
}

static void end_zstd(void *state) {
    ZSTD_freeDCtx(*(ZSTD_DCtx **)state);
}

struct xz {
    lzma_stream stream;
    bool in_member;
};

static enum blm_step step_xz(void *state, struct blm_flow *flow) {
    struct xz *xz = state;
    lzma_stream *stream = &xz->stream;
    if (!xz->in_member) {
        while (flow->in.size && !flow->in.at[0]) flow->in = blm_from(flow->in, 1); /* padding */
        if (!flow->in.size) return BLM_STEP_BETWEEN;
        if (lzma_stream_decoder(stream, UINT64_C(1) << BLM_LARGEST_WINDOW_LOG, 0) != LZMA_OK)
            return BLM_STEP_NO_MEMORY;
    }
    stream->next_in = (const uint8_t *)flow->in.at;
    stream->avail_in = flow->in.size;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = flow->room;
    const lzma_ret status = lzma_code(stream, LZMA_RUN);
    advance(flow, stream->avail_in, stream->avail_out);
    if (status == LZMA_MEMLIMIT_ERROR) return BLM_STEP_WINDOW_TOO_LARGE;
    xz->in_member = status == LZMA_OK || status == LZMA_BUF_ERROR;
    return outcome(xz->in_member, status == LZMA_STREAM_END, status == LZMA_MEM_ERROR);
}

static void end_xz(void *state) {
    lzma_end(&((struct xz *)state)->stream);
}

static enum blm_step step_bzip2(void *state, struct blm_flow *flow) {
    bz_stream *stream = state;
    if (!stream->state && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK) return BLM_STEP_NO_MEMORY;
    stream->next_in = (char *)flow->in.at;
    stream->avail_in = (unsigned)flow->in.size;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->room;
    const int status = BZ2_bzDecompress(stream);
    advance(flow, stream->avail_in, stream->avail_out);
    if (status == BZ_STREAM_END) BZ2_bzDecompressEnd(stream);
    return outcome(status == BZ_OK, status == BZ_STREAM_END, status == BZ_MEM_ERROR);
}

static void end_bzip2(void *state) {
    BZ2_bzDecompressEnd(state);
}

static enum blm_step step_utf16(void *state, struct blm_flow *flow) {
    iconv_t *converter = state;
    if (!*converter) {
        iconv_t opened = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)opened == -1) return BLM_STEP_NO_MEMORY;
        *converter = opened;
    }
    const bool converted = iconv(*converter, (char **)&flow->in.at, &flow->in.size, &flow->out,
                                 &flow->room) != (size_t)-1;
    return outcome(!converted && errno != EILSEQ, converted, false);
}

static void end_utf16(void *state) {
    if (*(iconv_t *)state) iconv_close(*(iconv_t *)state);
}

static bool has_at(struct blm_text text, size_t place, const char *bytes) {
    const size_t size = strlen(bytes);
    return text.size >= place + size && memcmp(text.at + place, bytes, size) == 0;
}

const struct blm_codec *blm_find_packing(struct blm_text start) {
    static const struct blm_codec gzip = {"gzip", sizeof(z_stream), step_gzip, end_gzip},
                                  zstd = {"zstd", sizeof(ZSTD_DCtx *), step_zstd, end_zstd},
                                  xz = {"xz", sizeof(struct xz), step_xz, end_xz},
                                  bzip2 = {"bzip2", sizeof(bz_stream), step_bzip2, end_bzip2};
    const bool is_skippable_frame = has_at(start, 1, "\x2A\x4D\x18") && start.at[0] >> 4 == 5;
    if (has_at(start, 0, "\x1F\x8B\x08")) return &gzip;
    if (has_at(start, 0, "\x28\xB5\x2F\xFD") || is_skippable_frame) return &zstd;
    if (has_at(start, 0, "\xFD\x37zXZ") && start.size > 5 && !start.at[5]) return &xz;
    const bool has_block_or_end =
        has_at(start, 4, "1AY&SY") || has_at(start, 4, "\x17\x72\x45\x38\x50\x90");
    return has_block_or_end && has_at(start, 0, "BZh") && blm_is_digit(start.at[3]) ? &bzip2 : NULL;
}

const struct blm_codec *blm_find_encoding(struct blm_text start) {
    static const struct blm_codec utf16 = {"UTF-16", sizeof(iconv_t), step_utf16, end_utf16};
    return has_at(start, 0, "\xFF\xFE") || has_at(start, 0, "\xFE\xFF") ? &utf16 : NULL;
}
