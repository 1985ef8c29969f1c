/* Every kernel of this CPU must answer and write as single calls on the scalar one do. */
#include "bloomline.h"
#include "fuzz.h"
#include "support/bytes.h"

enum { MAX_KEYS = 1200, SETTINGS = 12, SHAPES = 3 };

struct input {
    const void *keys[MAX_KEYS];
    size_t sizes[MAX_KEYS];
    bloomline_keys view;
};

/* Keys overlap, so that a short input makes a long batch. */
static void cut_keys(struct input *input, const uint8_t *settings, const uint8_t *data,
                     size_t size) {
    const size_t shape = settings[0] % SHAPES;
    const size_t stride = settings[2] % 17;
    size_t count = 0;
    for (size_t at = 0; count < MAX_KEYS && at < size; at += stride, count++) {
        input->keys[count] = data + at;
        input->sizes[count] = shape ? settings[1] : data[at];
        if (input->sizes[count] > size - at) break;
    }
    input->view = shape == 0   ? bloomline_keys_sized(input->keys, input->sizes, count)
                  : shape == 1 ? bloomline_keys_pointers(input->keys, settings[1], count)
                               : bloomline_keys_fixed(data, settings[1], stride, count);
}

/* Planning is slow under sanitizers, so each design is made once. */
static const bloomline_filter *empty_filter(uint8_t choice) {
    static const double rates[] = {0.2, 1e-2, 1e-4, 1e-8};
    static bloomline_filter *made[6 * 4 * 2 + 12];
    const size_t i = choice % (sizeof made / sizeof made[0]);
    const bloomline_options options = {
        sizeof options, .kind = i < 48 ? (bloomline_kind)(i % 6) : BLOOMLINE_REGISTER,
        .seed = i / 3 * 0x123456789ABCDEF};
    const uint64_t capacity = i < 24 ? 100 : i < 36 ? 130000 : i < 59 ? 3000 : 600000;
    if (!made[i])
        REQUIRE(bloomline_create(made + i, capacity, rates[i / 6 % 4], &options) == BLOOMLINE_OK);
    return made[i];
}

static bloomline_filter *copy_on(const bloomline_filter *filter, const char *kernel) {
    bloomline_filter *copy;
    const bloomline_options options = {sizeof options, .kernel = kernel};
    REQUIRE(bloomline_copy(&copy, filter, &options) == BLOOMLINE_OK);
    return copy;
}

static uint64_t digest(const bloomline_filter *filter) {
    const size_t size = bloomline_saved_size(filter);
    uint8_t *bytes = malloc(size);
    REQUIRE(bytes && bloomline_save_buffer(filter, bytes, size) == BLOOMLINE_OK);
    const uint64_t checksum = blm_load64(bytes + 16);
    free(bytes);
    return checksum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct input input;
    if (size < SETTINGS) return 0;
    cut_keys(&input, data, data + SETTINGS, size - SETTINGS);
    const size_t count = input.view.count;
    const size_t offered = count * data[4] / 255;
    bloomline_filter *model = copy_on(empty_filter(data[3]), "scalar");
    bool seen[MAX_KEYS], found[MAX_KEYS];
    size_t added = 0;
    while (added < offered && bloomline_test_and_add(model, input.keys[added], input.sizes[added],
                                                     seen + added) == BLOOMLINE_OK)
        added++;
    for (size_t i = 0; i < count; i++)
        found[i] = bloomline_contains(model, input.keys[i], input.sizes[i]);
    const uint64_t expected = digest(model);
    bloomline_free(model);

    for (size_t kernel = 0; bloomline_kernel_name(kernel); kernel++) {
        if (!bloomline_kernel_supported(bloomline_kernel_name(kernel))) continue;
        bloomline_filter *filter = copy_on(empty_filter(data[3]), bloomline_kernel_name(kernel));
        uint64_t bitmap[BLOOMLINE_BITMAP_WORDS(MAX_KEYS)];
        size_t stored;
        const bloomline_keys some = bloomline_keys_slice(input.view, 0, offered);
        const bool testing = data[5] % 2;
        const bloomline_status status =
            testing ? bloomline_test_and_add_batch(filter, some, bitmap, &stored)
                    : bloomline_add_batch(filter, some, &stored);
        REQUIRE((status == BLOOMLINE_OK) == (added == offered));
        REQUIRE(stored == added && digest(filter) == expected);
        for (size_t i = 0; testing && i < added; i++)
            REQUIRE((bitmap[i / 64] >> i % 64 & 1) == seen[i]);
        bloomline_contains_batch(filter, input.view, bitmap);
        for (size_t i = 0; i < count; i++) REQUIRE((bitmap[i / 64] >> i % 64 & 1) == found[i]);
        bloomline_free(filter);
    }
    return 0;
}
