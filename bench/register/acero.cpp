// Arrow Acero's BlockedBloomFilter, called as its hash join calls it: on hashes, 1,024 at a time.
#ifdef BENCH_HAS_ACERO
#include <arrow/acero/bloom_filter.h>
#include <arrow/util/cpu_info.h>

#include <algorithm>

extern "C" {
#include "peers/peers.h"
}

namespace {

using namespace arrow::acero;

constexpr size_t batch = 1024;

struct Peer {
    BlockedBloomFilter filter;
    std::unique_ptr<BloomFilterBuilder> builder =
        BloomFilterBuilder::Make(BloomFilterBuildStrategy::SINGLE_THREADED);
    int64_t hardware = arrow::internal::CpuInfo::GetInstance()->hardware_flags();
};

// It has no setting for the rate, which follows from how full its power of two of words is.
void *create(const design *wanted) {
    auto peer = std::make_unique<Peer>();
    const auto rows = static_cast<int64_t>(wanted->capacity);
    const auto began = peer->builder->Begin(1, peer->hardware, arrow::system_memory_pool(), rows, 0,
                                            &peer->filter);
    return began.ok() ? peer.release() : nullptr;
}

void destroy(void *peer) {
    delete static_cast<Peer *>(peer);
}

size_t bytes(const void *peer) {
    return size_t{8} << static_cast<const Peer *>(peer)->filter.log_num_blocks();
}

const uint64_t *hashes_of(key_range range) {
    return reinterpret_cast<const uint64_t *>(range.keys->data) + range.first;
}

void add(void *peer, mode, key_range range) {
    const auto rows = static_cast<int64_t>(range.count);
    if (!static_cast<Peer *>(peer)->builder->PushNextBatch(0, rows, hashes_of(range)).ok())
        std::abort();
}

// Its vector loop uses gathers, which are slow on some CPUs, so its others run too.
size_t count_hits(void *given, mode how, key_range range) {
    const Peer &peer = *static_cast<Peer *>(given);
    size_t hits = 0;
    if (how.key_by_key) {
        for (size_t i = 0; i < range.count; i++) hits += peer.filter.Find(hashes_of(range)[i]);
        return hits;
    }
    for (size_t done = 0; done < range.count; done += batch) {
        uint64_t found[batch / 64] = {};
        peer.filter.Find(how.kernel ? peer.hardware : 0,
                         static_cast<int64_t>(std::min(batch, range.count - done)),
                         hashes_of(range) + done, reinterpret_cast<uint8_t *>(found),
                         how.prefetching);
        for (const uint64_t word : found) hits += static_cast<size_t>(__builtin_popcountll(word));
    }
    return hits;
}

} // namespace

extern "C" BLOOMLINE_API const family acero_family = {create, destroy, bytes, add, count_hits};
#endif
