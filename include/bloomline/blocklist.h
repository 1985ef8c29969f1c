/* Blocklists: addresses, prefixes, ranges, names and URLs, compiled into one file.
 * pkg-config: bloomline-net; CMake: bloomline::net.
 *
 * These rules hold for every function unless its comment says otherwise.
 *
 * Answers.    They are exact: a Bloom filter screens, and a table confirms each hit. Something is
 *             listed if some list blocks it, after that list's own exceptions, and no allow entry
 *             for all lists matches it. A check that fails sets every bit, so an error never reads
 *             as "not listed".
 * Ownership.  The library keeps no pointer that you pass. You own each blocklist and builder that
 *             you are given, and end it with its free function.
 * Threads.    A blocklist never changes, so any number of threads may use it at once, until it is
 *             freed. A builder serves one thread at a time. Nothing here starts threads.
 * Failure.    A call that fails changes nothing, and sets *out to NULL where it makes an object.
 *             Nothing here prints, exits or aborts.
 * Structs.    One with a struct_size member can grow: start it from its *_INIT macro.
 */
#ifndef BLOOMLINE_BLOCKLIST_H
#define BLOOMLINE_BLOCKLIST_H

#include <stdio.h>

#include <bloomline.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bloomline_blocklist bloomline_blocklist;

#define BLOOMLINE_MAX_LISTS 32768

/* ---- Opening and saving ---- */

/* Whether the Bloom filters run before the exact tables. The answers are the same. */
typedef enum bloomline_screening {
    BLOOMLINE_SCREEN_AUTO = 0, /* where it saves time */
    BLOOMLINE_SCREEN_ALWAYS = 1,
    BLOOMLINE_SCREEN_NEVER = 2 /* but for the names and URLs of a filter-only blocklist */
} bloomline_screening;

/* NULL options, like zero members, mean the defaults. */
typedef struct bloomline_blocklist_options {
    size_t struct_size;
    bloomline_screening screening;
    uint32_t flags; /* BLOOMLINE_NO_HUGE_PAGES */
} bloomline_blocklist_options;

#define BLOOMLINE_BLOCKLIST_OPTIONS_INIT                                                           \
    { sizeof(bloomline_blocklist_options), BLOOMLINE_SCREEN_AUTO, 0 }

/* Maps a compiled file, and verifies all of it. Its filters and tables are used where they lie.
 * Saving over it is safe; writing into it, as cp does, changes the answers or crashes the reader.
 */
BLOOMLINE_API bloomline_status bloomline_blocklist_map(bloomline_blocklist **out, const char *path,
                                                       const bloomline_blocklist_options *options);

/* Reads a private copy, which nothing done to the file can touch. A pipe will do. */
BLOOMLINE_API bloomline_status bloomline_blocklist_load(bloomline_blocklist **out, const char *path,
                                                        const bloomline_blocklist_options *options);

/* Copies exactly one compiled file out of a buffer at any alignment. */
BLOOMLINE_API bloomline_status
bloomline_blocklist_load_buffer(bloomline_blocklist **out, const void *buffer, size_t size,
                                const bloomline_blocklist_options *options);

/* Replaces the file atomically, as bloomline_save does. */
BLOOMLINE_CHECKED bloomline_status bloomline_blocklist_save(const bloomline_blocklist *blocklist,
                                                            const char *path);

/* NULL is fine. */
BLOOMLINE_API void bloomline_blocklist_free(bloomline_blocklist *blocklist);

/* Counts are of distinct entries, allow entries included. */
typedef struct bloomline_blocklist_info {
    size_t struct_size;
    uint64_t lists;
    uint64_t ipv4_addresses;
    uint64_t ipv4_ranges; /* prefixes too */
    uint64_t ipv6_addresses;
    uint64_t ipv6_ranges;
    uint64_t names;          /* that match exactly */
    uint64_t wildcard_names; /* that match their subdomains, too or alone */
    uint64_t urls;
    uint64_t allow_entries; /* how many of all these allow */
    uint64_t bytes;         /* of the file */
    double fpr;             /* 0 if exact; see bloomline_blocklist_build_options */
} bloomline_blocklist_info;

#define BLOOMLINE_BLOCKLIST_INFO_INIT                                                              \
    { sizeof(bloomline_blocklist_info), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.0 }

BLOOMLINE_API bloomline_status bloomline_blocklist_describe(const bloomline_blocklist *blocklist,
                                                            bloomline_blocklist_info *out);

/* Writes how many entries each list gave, one for each of info.lists. A file that records no counts
 * gives each distinct entry to the first list that held it. */
BLOOMLINE_API bloomline_status bloomline_blocklist_list_sizes(const bloomline_blocklist *blocklist,
                                                              uint64_t *sizes);

/* ---- Checking ----
 * Item i is listed if bit i % 64 of bitmap[i / 64] is set; a bitmap has
 * BLOOMLINE_BITMAP_WORDS(count) words, and unused bits are 0. entries (or NULL) gets, for each
 * item, the entry that decided: a block entry, an allow entry or BLOOMLINE_NO_ENTRY.
 * Checks take no lock, allocate nothing and use under 80 KiB of stack. */

/* Means something only to the blocklist that gave it. */
typedef uint64_t bloomline_entry_id;

#define BLOOMLINE_NO_ENTRY UINT64_C(0)

/* Text i, the sizes[i] bytes at texts[i], is an address, a name or a URL, in any spelling and of
 * any length. Anything else is not listed. */
BLOOMLINE_API bloomline_status bloomline_blocklist_check_texts(const bloomline_blocklist *blocklist,
                                                               const void *const *texts,
                                                               const size_t *sizes, size_t count,
                                                               uint64_t *bitmap,
                                                               bloomline_entry_id *entries);

/* Addresses are numbers: 192.0.2.1 is 0xC0000201. */
BLOOMLINE_API bloomline_status bloomline_blocklist_check_ipv4(const bloomline_blocklist *blocklist,
                                                              const uint32_t *addresses,
                                                              size_t count, uint64_t *bitmap,
                                                              bloomline_entry_id *entries);

/* Addresses are 16 bytes each, in network order, end to end: an array of struct in6_addr. */
BLOOMLINE_API bloomline_status bloomline_blocklist_check_ipv6(const bloomline_blocklist *blocklist,
                                                              const void *addresses, size_t count,
                                                              uint64_t *bitmap,
                                                              bloomline_entry_id *entries);

/* Room for the text of any entry, and its NUL. */
#define BLOOMLINE_ENTRY_TEXT_SIZE 8192

/* Writes an entry in canonical form: "192.0.2.0/24", "*.example.com", "example.com/path". As with
 * snprintf, the text is cut to fit `size` with its NUL, and the whole length is returned. It is
 * empty for an id that names no entry, as for a hit that only a filter vouches for. */
BLOOMLINE_API size_t bloomline_blocklist_entry_text(const bloomline_blocklist *blocklist,
                                                    bloomline_entry_id entry, char *text,
                                                    size_t size);

/* The name of the first list for which the entry decided, or "" for an id that names no entry. The
 * string lasts as long as the blocklist. */
BLOOMLINE_API const char *bloomline_blocklist_entry_list(const bloomline_blocklist *blocklist,
                                                         bloomline_entry_id entry);

/* That list's index, as bloomline_blocklist_list_name takes it, or SIZE_MAX. */
BLOOMLINE_API size_t bloomline_blocklist_entry_list_index(const bloomline_blocklist *blocklist,
                                                          bloomline_entry_id entry);

/* Finds every list that blocks an address, a name or a URL, by whichever entry. It writes the first
 * `room` of their indexes, rising, and sets *count to how many there are: 0 if the text is not
 * listed. A filter-only blocklist cannot tell the lists of most names and URLs. It costs as much as
 * checking some dozens of texts, so call it for hits. */
BLOOMLINE_API bloomline_status bloomline_blocklist_lists_of(const bloomline_blocklist *blocklist,
                                                            const void *text, size_t size,
                                                            size_t *lists, size_t room,
                                                            size_t *count);

/* ---- Listing ----
 * These call `visit` on the calling thread. What it is shown lasts until it returns, and later
 * releases may add members. A result other than BLOOMLINE_OK ends the listing, which returns it. */

/* The name of a list, counted from 0 in the order they were added; NULL past the last. */
BLOOMLINE_API const char *bloomline_blocklist_list_name(const bloomline_blocklist *blocklist,
                                                        size_t index);

typedef enum bloomline_entry_kind {
    BLOOMLINE_ENTRY_IPV4 = 0, /* an address, a prefix or a range */
    BLOOMLINE_ENTRY_IPV6 = 1,
    BLOOMLINE_ENTRY_NAME = 2,
    BLOOMLINE_ENTRY_WILDCARD = 3, /* a name with its subdomains */
    BLOOMLINE_ENTRY_URL = 4,
    BLOOMLINE_ENTRY_SUBDOMAINS = 5 /* without the name itself: "*.*.example.com" */
} bloomline_entry_kind;

typedef struct bloomline_entry {
    bloomline_entry_id id;
    bloomline_entry_kind kind;
    bool allows;
    const char *text; /* as bloomline_blocklist_entry_text writes it */
    size_t text_size;
    size_t list; /* the index of the first list that held it */
    /* Some list holds it as an exception to that list alone. `allows` is false if another blocks
     * it. */
    bool is_own_exception;
} bloomline_entry;

typedef bloomline_status bloomline_entry_visitor(void *context, const bloomline_entry *entry);

/* Shows each distinct entry once, allow entries too, in an order that only the file decides. A
 * filter-only blocklist does not hold its blocked names and URLs, so it cannot show those. */
BLOOMLINE_API bloomline_status bloomline_blocklist_each_entry(const bloomline_blocklist *blocklist,
                                                              bloomline_entry_visitor *visit,
                                                              void *context);

typedef struct bloomline_address_range {
    bloomline_entry_kind kind; /* BLOOMLINE_ENTRY_IPV4 or BLOOMLINE_ENTRY_IPV6 */
    int prefix_length;         /* 32 or 128 for one address; -1 if the range is not a prefix */
    /* Both are in the range. They are in network order, and IPv4 takes the first four bytes. */
    uint8_t first[16];
    uint8_t last[16];
    size_t list; /* the index of the list that a check of its first address names */
} bloomline_address_range;

typedef bloomline_status bloomline_range_visitor(void *context,
                                                 const bloomline_address_range *range);

/* Which ranges to show: one family or both. */
#define BLOOMLINE_RANGES_IPV4 0x1U
#define BLOOMLINE_RANGES_IPV6 0x2U
/* Cut each range into the fewest prefixes. */
#define BLOOMLINE_RANGES_AS_PREFIXES 0x4U
/* Join only addresses for which a check names the same list. */
#define BLOOMLINE_RANGES_BY_LIST 0x8U

/* Shows the addresses that are listed, for a firewall: block entries are joined where they overlap
 * or touch, and allow entries are cut out. The ranges rise, IPv4 before IPv6. IPv4 entries are not
 * repeated as IPv4-mapped IPv6. It takes 16 bytes of memory for each entry of one address. */
BLOOMLINE_API bloomline_status
bloomline_blocklist_each_blocked_range(const bloomline_blocklist *blocklist, uint32_t flags,
                                       bloomline_range_visitor *visit, void *context);

/* ---- Compiling ---- */

typedef struct bloomline_blocklist_builder bloomline_blocklist_builder;

typedef enum bloomline_notice_kind {
    BLOOMLINE_NOTICE_SKIP = 0,    /* this was left out */
    BLOOMLINE_NOTICE_WARNING = 1, /* this may not be what was meant */
    BLOOMLINE_NOTICE_ERROR = 2    /* why the call is about to fail */
} bloomline_notice_kind;

/* It and its strings last until the callback returns. Later releases may add members. */
typedef struct bloomline_notice {
    bloomline_notice_kind kind;
    const char *list;
    uint64_t line;      /* from 1; 0 for the list as a whole */
    const char *reason; /* an English phrase */
    const char *text;   /* what it is about: the list's own bytes, with no NUL after them */
    size_t text_size;
    const char *advice; /* for an error, what an option of the command would do about it; or NULL */
} bloomline_notice;

/* Every entry of the list allows. */
#define BLOOMLINE_LIST_ALLOW 0x1U
/* Fail, after reading the whole list, if anything was skipped. */
#define BLOOMLINE_LIST_STRICT 0x2U
/* A list of only comments or a header gets a warning, as a blank one does, and not an error. */
#define BLOOMLINE_LIST_MAY_BE_EMPTY 0x4U
/* A bare name, alone, in a hosts line or in a column, stands for its subdomains too. */
#define BLOOMLINE_LIST_SUBDOMAINS 0x8U
/* The list's exceptions bind every list. Otherwise they do so only if it has nothing else. */
#define BLOOMLINE_LIST_SHARE_EXCEPTIONS 0x10U
/* The columns are not alternatives: each gives entries. */
#define BLOOMLINE_LIST_ALL_COLUMNS 0x20U
/* With columns chosen by number: the first row is a header. */
#define BLOOMLINE_LIST_HEADER 0x40U
/* A quoted field may hold lines that look like rows; or quotes are ordinary characters. */
#define BLOOMLINE_LIST_QUOTES 0x80U
#define BLOOMLINE_LIST_NO_QUOTES 0x100U

/* NULL options, like zero members, mean the defaults. */
typedef struct bloomline_list_options {
    size_t struct_size;
    uint64_t flags; /* BLOOMLINE_LIST_* */
    /* For tables and JSON, up to 16 columns: each is a name, in any case and in JSON at any depth,
     * or for a table a number from 1. The entries are in the one that the list has. It is an error
     * if a table or an object has several, unless they are all arrays. */
    const char *const *columns;
    size_t column_count;
    /* Called on the calling thread. It must not use the builder. */
    void (*notify)(void *context, const bloomline_notice *notice);
    void *context;
    uint64_t fewest_entries; /* a list with fewer fails with BLOOMLINE_ERROR_TRUNCATED */
    char delimiter;          /* of a table; 0: as the text shows */
} bloomline_list_options;

#define BLOOMLINE_LIST_OPTIONS_INIT                                                                \
    { sizeof(bloomline_list_options), 0, NULL, 0, NULL, NULL, 0, 0 }

BLOOMLINE_API bloomline_status
bloomline_blocklist_builder_create(bloomline_blocklist_builder **out);

/* NULL is fine. */
BLOOMLINE_API void bloomline_blocklist_builder_free(bloomline_blocklist_builder *builder);

/* Each adds one list, in any mix of the published forms, under a name that hits will give. It may
 * be compressed with gzip, zstd, xz or bzip2. BLOOMLINE_ERROR_INPUT: it is not blank yet holds no
 * entry, is not text, can be read in two ways, or had a skip under BLOOMLINE_LIST_STRICT.
 * BLOOMLINE_ERROR_LIMIT: a line is over 1 MiB, JSON over 256 MiB, or the builder is full. A notice
 * explains both. */
BLOOMLINE_CHECKED bloomline_status
bloomline_blocklist_add_text(bloomline_blocklist_builder *builder, const char *name,
                             const void *text, size_t size, const bloomline_list_options *options);
/* The path is the name. */
BLOOMLINE_CHECKED bloomline_status bloomline_blocklist_add_file(
    bloomline_blocklist_builder *builder, const char *path, const bloomline_list_options *options);
/* Reads to the end, and leaves the stream open. */
BLOOMLINE_CHECKED bloomline_status
bloomline_blocklist_add_stream(bloomline_blocklist_builder *builder, const char *name, FILE *stream,
                               const bloomline_list_options *options);

/* Adds the entries of list `index` of a blocklist, as when today's copy of that list has failed.
 * BLOOMLINE_ERROR_INPUT: the blocklist is filter-only. */
BLOOMLINE_CHECKED bloomline_status bloomline_blocklist_add_compiled(
    bloomline_blocklist_builder *builder, const char *name, const bloomline_blocklist *source,
    size_t index, const bloomline_list_options *options);

/* How many entries the builder has taken, repeats included; 0 for NULL. */
BLOOMLINE_API uint64_t
bloomline_blocklist_builder_count(const bloomline_blocklist_builder *builder);

/* The forms in which the last list added held entries, for people to read: "hosts lines, URLs".
 * It is "" if there were none, and lasts until the builder is next used. */
BLOOMLINE_API const char *
bloomline_blocklist_builder_forms(const bloomline_blocklist_builder *builder);

/* Make a filter-only blocklist's filter of the static kind, if that is smaller. Such a file needs
 * Bloomline 1.1 to open. It is an error with an fpr of 0. */
#define BLOOMLINE_BUILD_STATIC_FILTER 0x1U

typedef struct bloomline_blocklist_build_options {
    size_t struct_size;
    /* 0: exact. Otherwise the blocklist is filter-only: it leaves out the table of blocked names
     * and URLs, and calls at most this share of other names and URLs listed, however many probes
     * each takes. Addresses and allow entries stay exact. */
    double fpr;
    uint64_t flags; /* BLOOMLINE_BUILD_STATIC_FILTER */
} bloomline_blocklist_build_options;

#define BLOOMLINE_BLOCKLIST_BUILD_OPTIONS_INIT                                                     \
    { sizeof(bloomline_blocklist_build_options), 0.0, 0 }

/* Compiles what was added so far. The builder can go on. The same lists, names and options always
 * give the same bytes, but for STIX indicators that have expired when they are read. */
BLOOMLINE_API bloomline_status
bloomline_blocklist_build(bloomline_blocklist **out, bloomline_blocklist_builder *builder,
                          const bloomline_blocklist_build_options *options);

/* Counts, for each list of a blocklist just built, what it allowed for all lists: how many block
 * entries it cleared, repeats included, and how many holes it cut into wider ones. */
BLOOMLINE_API bloomline_status bloomline_blocklist_count_cleared(
    const bloomline_blocklist_builder *builder, const bloomline_blocklist *blocklist,
    uint64_t *cleared, uint64_t *holes);

#ifdef __cplusplus
}
#endif

#endif
