"""The tables of docs/performance.md, by the names in its markers. Publishing runs their groups."""

from .tables import Cell, Row, Table, figure, millions_a_second, quotient, speed

OURS = "bloomline"
BOOST = "boost.*"
SIZES = ("20KB", "500KB", "12MB", "500MB")
BY_SIZE = ["20 KB", "500 KB", "12 MB", "500 MB", "AVX2, 20 KB", "AVX2, 500 KB"]


def times(kind: str, largest: str) -> Row:
    sizes = ("20 KB", "500 KB", "12 MB", largest)
    return Row(kind, [(f"cpu/{kind}, integers, {size}", figure(OURS)) for size in sizes])


def calls_of(label: str, count: int) -> Row:
    return Row(label, [(f"batch/lookup/u64/{size}", figure(f"batch={count}"))
                       for size in SIZES[:3]])


def by_size(label: str, work: str, theirs: str, ours: str = OURS, avx2: str | None = "avx2",
            sizes: int = 2, theirs_on_avx2: str = "") -> Row:
    """For the first few sizes, and then for two of them with our contender `avx2`."""
    cells: list[Cell] = [(f"{work}/{size}", speed(ours, theirs)) for size in SIZES[:sizes]]
    cells += [None] * (len(SIZES) - sizes)
    if avx2:
        cells += [(f"{work}/{size}", speed(avx2, theirs_on_avx2 or theirs)) for size in SIZES[:2]]
    return Row(label, cells)


def register_on(label: str, work: str, theirs: str = BOOST, theirs_on_avx2: str = "") -> Row:
    return by_size(label, work, theirs, "register", "register-avx2", 2, theirs_on_avx2)


def blocked_on_integers() -> Row:
    """Filters of 500 MB take long to fill, so both kinds share one group there."""
    cells = list(by_size("u64 lookups", "peers/lookup/u64", BOOST, sizes=3).cells)
    cells[3] = ("register/lookup/u64/500MB", speed("blocked", BOOST))
    return Row("u64 lookups", cells)


def earlier(label: str, work: str, sizes: int = 2) -> Row:
    return by_size(label, f"earlier/{work}", "earlier", sizes=sizes, theirs_on_avx2="earlier-avx2")


def acero() -> Row:
    groups = ("register/acero/16KB", "register/acero/512KB")
    return Row("register, an engine's hashes, against Arrow Acero's filter", [
        *((group, speed(OURS, "acero.*")) for group in groups), None, None,
        *((group, speed("avx2", "acero.*")) for group in groups)])


def kind(label: str, group: str, ours: str, theirs: str | None) -> Row:
    return Row(label, [(group, figure(ours, "bits_per_key")), (group, figure(ours)),
                       (group, speed(ours, theirs)) if theirs else None])


def space(rate: str) -> Row:
    return Row(f"blocked at 1e-{rate}", [(f"space/1e-0{rate}", figure(OURS, "bits_per_key"))])


def boost_space(rate: str) -> Row:
    return Row(f"Boost.Bloom's smallest at 1e-{rate}",
               [(f"space/1e-0{rate}", figure(BOOST, "bits_per_key"))])


def bursts(traffic: str, listed: int = 1000000, threads: int = 1) -> str:
    return f"packets/{traffic}/list={listed}/burst=32/threads={threads}"


def packets(label: str, group: str, ours: str = OURS, rematch: str = "") -> Row:
    gigabits = quotient(figure(ours, "bits_per_packet"), figure(ours))
    return Row(label, [(group, millions_a_second(ours)), (group, gigabits),
                       (f"earlier/packets/{rematch}", speed(OURS, "earlier")) if rematch else None])


def replayed(label: str, work: str) -> Row:
    return packets(label, f"earlier/packets/{work}", rematch=work)


def tool(label: str, group: str, theirs: str, ours: str = OURS) -> Row:
    return Row(label, [(group, figure(ours)), (group, speed(ours, theirs))])


ONE_THREAD = "bloomline, 1 thread"
TUPLES = "peers/lookup/tuple13"
TRACKED = "bloomline with a tracker"
CAPTURES = "DNS, HTTP and TLS captures"
SMALL_PAGES = "on small pages.*"
LIVE = "packets/scan-live/list=1000000/packets=300000"
LEVELDB = "leveldb/absent/value=1000"
LIBRARIES = ("pandas", "Polars", "lazy Polars", "pyarrow")

TABLES = {
    "times": Table(["nanoseconds a lookup", "20 KB", "500 KB", "12 MB", "memory"], [
        times("register", "256 MB"),
        times("blocked", "256 MB"),
        times("static", "96 MB"),
        calls_of("blocked, 256 keys a call", 256),
        calls_of("blocked, 32 keys a call", 32),
        calls_of("blocked, 8 keys a call", 8),
    ]),
    "boost": Table(["times as fast as Boost.Bloom", *BY_SIZE], [
        Row("register"),
        by_size("u64 lookups", "register/lookup/u64", BOOST, sizes=4),
        by_size("u64 lookups, all hits", "register/lookup/u64/hits=100", BOOST),
        by_size("u32 lookups", "register/lookup/u32", BOOST),
        by_size("u64 adds", "register/add/u64", BOOST, sizes=3),
        by_size("u64, bursts of 32", "register/burst=32/lookup/u64", BOOST),
        by_size("u64, bursts of 8", "register/burst=8/lookup/u64", BOOST),
        by_size("one u64, inlined", "register/single/lookup/u64", ".*-single", "inline", None),
        register_on("flow tuples", TUPLES),
        register_on("flow tuples, bursts of 32", "burst=32/lookup/tuple13"),
        register_on("flow tuples, bursts of 8", "burst=8/lookup/tuple13"),
        Row("blocked"),
        blocked_on_integers(),
        by_size("u64 adds", "peers/add/u64", BOOST, sizes=3),
        by_size("u64 lookups at 1e-5", "peers/lookup/u64/1e-05", BOOST),
        by_size("u64 lookups at 1e-5, all hits", "peers/lookup/u64/hits=100/1e-05", BOOST),
        by_size("one u64 a call", "single/lookup/u64", BOOST, "u64-call", None),
        by_size("flow tuples", TUPLES, BOOST),
        by_size("flow tuples, bursts of 32", "burst=32/lookup/tuple13", BOOST),
        by_size("flow tuples, bursts of 8", "burst=8/lookup/tuple13", BOOST),
        by_size("URLs", "peers/lookup/url", BOOST),
    ]),
    "others": Table(["times as fast", *BY_SIZE], [
        Row("against other filters"),
        acero(),
        by_size("blocked, bursts of 32 tuples, against DPDK's `rte_member`", "dpdk/lookup/tuple13",
                "rte_member", avx2=None),
        by_size("blocked, one key a call, against libbloom", "libbloom/lookup/u64", "libbloom",
                "single-key", None),
        Row("register against blocked"),
        by_size("u64 lookups, with the same keys", "register/lookup/u64", "blocked", sizes=4,
                theirs_on_avx2="blocked-avx2"),
        by_size("u64 lookups, with the same bytes", "register/lookup/u64", "blocked-same-bytes",
                sizes=4, avx2=None),
        register_on("flow tuples", TUPLES, OURS, "avx2"),
        register_on("16-byte keys", "peers/lookup/bytes16", OURS, "avx2"),
        Row("against a plain batch on one thread"),
        by_size("register, a selection vector in and out", "register/selected/lookup/u64", "plain",
                "selected", "selected-avx2", theirs_on_avx2="plain-avx2"),
        by_size("blocked, lookups on two threads", "threads/lookup/u64", "threads=1", "threads=2",
                None, 3),
        by_size("blocked, adds on two threads", "threads/add/u64", "threads=1", "threads=2",
                None, 3),
        by_size("blocked, adds with `BLOOMLINE_CONCURRENT`", "variants/add/u64", "1e-2",
                "concurrent", None),
        Row("blocked against release 1.1"),
        earlier("u64 lookups", "lookup/u64", 3),
        earlier("u64 adds", "add/u64", 3),
        earlier("u64 lookups at 1e-5, all hits", "lookup/u64/hits=100/1e-05"),
        earlier("flow tuples", "lookup/tuple13"),
    ]),
    "kinds": Table(["kind", "bits a key", "nanoseconds", "times as fast"], [
        Row("a million keys, against a blocked filter of the same bytes"),
        *(kind(name, f"kinds/{name}/1M", name, "blocked")
          for name in ("counting", "cuckoo", "scalable", "rotating")),
        Row("against Boost.Bloom's classic filter"),
        kind("classic", "kinds/classic/1M", "classic", BOOST),
        Row("at 1 in 256, against our own rewrite of the binary fuse paper's filter"),
        kind("static, 100,000 keys", "kinds/static/100k", "static", "our-rewrite.*"),
        kind("static, 10M keys", "kinds/static/10M", "static", "our-rewrite.*"),
        Row("space"),
        *(row(rate) for rate in "25" for row in (space, boost_space)),
        Row("making a filter"),
        *(Row(f"an empty {name} filter for about 1,000 keys", [None, ("make/1000", figure(name))])
          for name in ("register", "blocked")),
        Row("a static filter of 10M keys, for each key",
            [None, ("kinds/static-build/10M", figure("1-thread"))]),
    ]),
    "packets": Table(["traffic", "million packets a second", "Gb/s", "times as fast as 1.1"], [
        packets("the mix", bursts("mixed"), rematch="mixed/plain"),
        packets("the mix, with a tracker", bursts("mixed"), TRACKED, "mixed/tracked"),
        packets("the mix, with tuples and headers", bursts("mixed"), "with tuples and headers"),
        packets("the mix, on two threads", bursts("mixed", threads=2)),
        packets("bare IPv4 of 60 bytes", bursts("bare IPv4"), rematch="bare IPv4/plain"),
        replayed("captures of DNS, HTTP and TLS", f"{CAPTURES}/plain"),
        replayed("the same, with a tracker", f"{CAPTURES}/tracked"),
        packets("QUIC Initials only", bursts("QUIC Initials", 10000)),
        replayed("a flood of unfinished TLS handshakes", "unfinished TLS/tracked"),
    ]),
    "tools": Table(["work, and its peer", "nanoseconds an item", "times as fast"], [
        Row("a line"),
        tool("`query`, against DCSO's `bloom check`", "command/query", "DCSO.*", ONE_THREAD),
        tool("`query --column`, against cut, `query` and awk", "command/csv-column", "cut.*",
             ONE_THREAD),
        tool("`compile` and `check`, against grepcidr", "blocklist/command/list=1M", "grepcidr",
             r"compile\+check-j1"),
        tool("`search` in nginx's log, against grepcidr", "search/nginx/lines=1M", "grepcidr.*",
             ONE_THREAD),
        tool("the same when half of the lines are listed", "search/nginx/half-listed",
             "grepcidr.*", ONE_THREAD),
        tool("`search` in a short log, against `rg -Ff`", "search/nginx/lines=100k", "rg.*",
             ONE_THREAD),
        Row("a packet"),
        tool("the burst call on bare IPv4, against DPDK's `rte_hash`", bursts("bare IPv4"),
             "DPDK rte_hash", SMALL_PAGES),
        tool("the same with 100,000 addresses", bursts("bare IPv4", 100000), "DPDK rte_hash",
             SMALL_PAGES),
        tool("those against `rte_fib`", bursts("bare IPv4", 100000), "DPDK rte_fib", SMALL_PAGES),
        tool("`scan` of a file on two threads, against tcpdump matching one host",
             "packets/scan/list=1000000/packets=5000000", "tcpdump.*", ".*a line a hit.*"),
        tool("live `scan`, against tcpdump matching nothing", LIVE, "tcpdump.*", ".*-i, 1 thread"),
        tool("live `scan -j2`, against one thread", LIVE, ".*-i, 1 thread", ".*-i, 2 threads"),
        tool("`guard --xdp`, against an LPM trie", "guard/xdp/random-addresses", ".*trie"),
        tool("the same, against a hash map", "guard/xdp/random-addresses", "hash.*"),
        tool("the same when every source is listed", "guard/xdp/listed-sources", "hash.*"),
        tool("`guard --queue` on DNS, against accepting everything", "guard/queue/dns-questions",
             "accept-all-in-bursts"),
        Row("an entry"),
        tool("`guard` loading 220,000 entries, against nft", "guard/load/list=220k", "nft"),
        tool("`control ban`, against `nft add element`", "guard/control/bans=1k", "nft"),
        Row("a key"),
        tool("Redis lookups, against `BITFIELD`", "redis/lookup/batch=1000", "BITFIELD.*"),
        tool("Redis adds, against `BITFIELD`", "redis/add/batch=1000", "BITFIELD.*"),
        tool("Parquet int64 lookups, against libparquet", "parquet/lookup/int64/keys=1M",
             "libparquet"),
        tool("Parquet string lookups, against libparquet", "parquet/lookup/strings/keys=1M",
             "libparquet"),
        tool("LevelDB reads of absent keys, against its own filter", LEVELDB, "leveldb-bloom"),
        Row("the same, counting block reads and not time", [None, (LEVELDB, quotient(
            figure("leveldb-bloom", "reads_per_million"), figure(OURS, "reads_per_million")))]),
        tool("Python's `contains` on NumPy, against the C call",
             "python/contains/NumPy int64, 100K a call, 1M members", "C", "Python"),
    ]),
    "semi-join": Table(["`semi_join`, times as fast as", *LIBRARIES], [
        Row(work, [(f"python/semi-join/{work}/{library}", speed("Bloomline", "isin|merge|join"))
                   for library in LIBRARIES])
        for work in ("5M int64, 1M members, 1% match", "1M strings, 100K members, 1% match",
                     "1M int64, 200K members, 50% match", "10K int64, 1K members, 1% match")
    ]),
}
