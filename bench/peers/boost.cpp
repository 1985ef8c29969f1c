// Boost.Bloom, with everything inlined for each key type, in its bulk and its single mode.
#include "bench.h"
#include "bloomline.h"
extern "C" {
#include "peers/peers.h"
#include "support/memory.h"
}

#ifdef BENCH_HAS_BOOST

#include <algorithm>
#include <array>
#include <boost/bloom.hpp>
#include <cstring>
#include <string_view>

#include "support/xxh3.h"

namespace {

template <typename T> struct HugePages {
    using value_type = T;
    HugePages() = default;
    template <typename U> explicit HugePages(const HugePages<U> &) {}
    T *allocate(size_t count) {
        void *memory = blm_pages_allocate(count * sizeof(T), true);
        BENCH_REQUIRE(memory);
        return static_cast<T *>(memory);
    }
    void deallocate(T *memory, size_t count) {
        blm_pages_free(memory, count * sizeof(T));
    }
    bool operator==(const HugePages &) const {
        return true;
    }
    bool operator!=(const HugePages &) const {
        return false;
    }
};

struct Xxh3 {
    using is_avalanching = std::true_type;
    template <typename Key> size_t operator()(const Key &key) const {
        return XXH3_64bits(&key, sizeof key);
    }
    size_t operator()(const url &key) const {
        return XXH3_64bits(key.start, key.size);
    }
};

// Two words that cover a key of 9 to 16 bytes.
template <size_t Size> std::array<uint64_t, 2> words_of(const std::array<char, Size> &key) {
    std::array<uint64_t, 2> words{};
    std::memcpy(&words[0], key.data(), 8);
    std::memcpy(&words[1], key.data() + Size - 8, 8);
    return words;
}

// The lightest that boost::hash has for bytes: a short key as a 128-bit integer, which the filter
// mixes once more, and any other as a string.
struct OwnHashOfShort {
    template <typename Key> size_t operator()(const Key &key) const {
        const auto [low, high] = words_of(key);
        return boost::hash<__uint128_t>()(static_cast<__uint128_t>(high) << 64 | low);
    }
};

struct OwnHashOfLong {
    using is_avalanching = std::true_type;
    template <typename Key> size_t operator()(const Key &key) const {
        return boost::hash_range(key.data(), key.data() + key.size());
    }
    size_t operator()(const url &key) const {
        return (*this)(std::string_view(static_cast<const char *>(key.start), key.size));
    }
};

// Lighter still: a single step of Boost's string hash, as one who tunes for short keys would take.
struct OneProduct {
    using is_avalanching = std::true_type;
    template <typename Key> size_t operator()(const Key &key) const {
        const auto [low, high] = words_of(key);
        return boost::hash_detail::mulx(low + 0x9E3779B97F4A7C15, high + 0xDF442D22CE4859B9);
    }
};

struct Peer {
    virtual ~Peer() = default;
    virtual size_t bytes() const = 0;
    virtual void add(mode how, key_range range) = 0;
    virtual size_t count_hits(mode how, key_range range) const = 0;
};

template <typename Key> const Key *key_at(const key_set &keys, size_t i) {
    if constexpr (std::is_same_v<Key, url>)
        return keys.urls + i;
    else
        return reinterpret_cast<const Key *>(keys.data) + i;
}

template <typename Filter> struct PeerOf : Peer {
    using Key = typename Filter::value_type;
    Filter filter;
    explicit PeerOf(const design &wanted) : filter(wanted.capacity, wanted.fpr) {}
    size_t bytes() const override {
        return filter.capacity() / 8;
    }
    [[gnu::flatten]] void add(mode how, key_range range) override {
        auto key = key_at<Key>(*range.keys, range.first);
        const auto end = key_at<Key>(*range.keys, range.first + range.count);
        if (!how.key_by_key) return filter.insert(key, end);
        for (; key != end; ++key) filter.insert(*key);
    }
    [[gnu::flatten]] size_t count_hits(mode how, key_range range) const override {
        auto key = key_at<Key>(*range.keys, range.first);
        const auto end = key_at<Key>(*range.keys, range.first + range.count);
        size_t hits = 0;
        if (how.key_by_key)
            for (; key != end; ++key) hits += filter.may_contain(*key);
        const size_t batch = how.batch ? how.batch : range.count;
        while (key != end) {
            const auto last = key + std::min<size_t>(batch, end - key);
            filter.may_contain(key, last, [&hits](const Key &, bool hit) { hits += hit; });
            key = last;
        }
        return hits;
    }
};

template <typename Subfilter, typename Key = uint64_t, typename Hash = boost::hash<Key>>
using FilterOf = boost::bloom::filter<Key, 1, Subfilter, 0, Hash, HugePages<unsigned char>>;

template <typename Key, typename Hash = boost::hash<Key>>
using Fastest = PeerOf<FilterOf<boost::bloom::fast_multiblock32<8>, Key, Hash>>;

// Seven probes suit 1%.
using Classic = PeerOf<boost::bloom::filter<uint64_t, 7, boost::bloom::block<unsigned char, 1>, 0,
                                            boost::hash<uint64_t>, HugePages<unsigned char>>>;

template <typename Made> void *create(const design *wanted) {
    return static_cast<Peer *>(new Made(*wanted));
}

template <template <size_t> class Subfilter, size_t... Bits>
void *create_smallest_of(const design *wanted) {
    const std::array sizes = {
        FilterOf<Subfilter<Bits>>::capacity_for(wanted->capacity, wanted->fpr)...};
    const std::array makers = {&create<PeerOf<FilterOf<Subfilter<Bits>>>>...};
    return makers[std::min_element(sizes.begin(), sizes.end()) - sizes.begin()](wanted);
}

template <template <size_t> class Subfilter> void *create_tuned(const design *wanted) {
    return create_smallest_of<Subfilter, 3, 6, 8, 10, 13, 16>(wanted);
}

template <typename OfShort, typename OfLong> void *create_for_bytes(const design *wanted) {
    switch (wanted->shape) {
    case KEYS_TUPLE13:
        return create<Fastest<std::array<char, 13>, OfShort>>(wanted);
    case KEYS_BYTES16:
        return create<Fastest<std::array<char, 16>, OfShort>>(wanted);
    case KEYS_TUPLE37:
        return create<Fastest<std::array<char, 37>, OfLong>>(wanted);
    default:
        return create<Fastest<url, OfLong>>(wanted);
    }
}

void *create_with_own_hash(const design *wanted) {
    if (wanted->shape > KEYS_U64) return create_for_bytes<OwnHashOfShort, OwnHashOfLong>(wanted);
    return wanted->shape == KEYS_U32 ? create<Fastest<uint32_t>>(wanted)
                                     : create<Fastest<uint64_t>>(wanted);
}

void *create_in_words(const design *wanted) {
    using Word = boost::bloom::block<uint64_t, 4>;
    return wanted->shape == KEYS_U32 ? create<PeerOf<FilterOf<Word, uint32_t>>>(wanted)
                                     : create<PeerOf<FilterOf<Word>>>(wanted);
}

void *create_with_xxh3(const design *wanted) {
    if (wanted->shape > KEYS_U64) return create_for_bytes<Xxh3, Xxh3>(wanted);
    return wanted->shape == KEYS_U32 ? create<Fastest<uint32_t, Xxh3>>(wanted)
                                     : create<Fastest<uint64_t, Xxh3>>(wanted);
}

void destroy(void *peer) {
    delete static_cast<Peer *>(peer);
}

size_t bytes(const void *peer) {
    return static_cast<const Peer *>(peer)->bytes();
}

void add(void *peer, mode how, key_range range) {
    static_cast<Peer *>(peer)->add(how, range);
}

size_t count_hits(void *peer, mode how, key_range range) {
    return static_cast<Peer *>(peer)->count_hits(how, range);
}

} // namespace

const family boost_family = {create_with_own_hash, destroy, bytes, add, count_hits};
const family boost_product_family = {create_for_bytes<OneProduct, OwnHashOfLong>, destroy, bytes,
                                     add, count_hits};
const family boost_word_family = {create_in_words, destroy, bytes, add, count_hits};
const family boost_xxh3_family = {create_with_xxh3, destroy, bytes, add, count_hits};
const family boost_classic_family = {create<Classic>, destroy, bytes, add, count_hits};
const family boost_tuned32_family = {create_tuned<boost::bloom::fast_multiblock32>, destroy, bytes,
                                     add, count_hits};
const family boost_tuned64_family = {create_tuned<boost::bloom::fast_multiblock64>, destroy, bytes,
                                     add, count_hits};

#else
const family boost_tuned32_family = {}, boost_tuned64_family = {}, boost_word_family = {};
const family boost_family = {}, boost_xxh3_family = {}, boost_classic_family = {};
const family boost_product_family = {};
#endif
