/* What template.h needs, on 64 bytes in several registers. The includer defines `piece`, a vector
 * of bytes, and piece_bits, which gives their top bits. */

enum { PIECES = 64 / sizeof(piece) };

typedef uint64_t lanes __attribute__((vector_size(sizeof(piece))));

typedef struct {
    piece pieces[PIECES];
} stretch, matches;

#define FOR_EACH_PIECE _Pragma("GCC unroll 4") for (size_t i = 0; i < PIECES; i++)

BLM_INLINE stretch load_stretch(const char *from) {
    stretch text;
    FOR_EACH_PIECE memcpy(&text.pieces[i], from + i * sizeof(piece), sizeof(piece));
    return text;
}

BLM_INLINE stretch lower_case(stretch text) {
    FOR_EACH_PIECE text.pieces[i] |= 0x20;
    return text;
}

BLM_INLINE matches equal(stretch text, uint8_t c) {
    FOR_EACH_PIECE text.pieces[i] = (piece)(text.pieces[i] == c);
    return text;
}

/* The range is moved to the top of the signed bytes, where one comparison finds it. */
BLM_INLINE matches within(stretch text, uint8_t first, uint8_t last) {
    typedef int8_t signed_piece __attribute__((vector_size(sizeof(piece))));
    const uint8_t shift = (uint8_t)(INT8_MAX - last);
    const int8_t below = (int8_t)(first + shift - 1);
    FOR_EACH_PIECE text.pieces[i] = (piece)((signed_piece)(text.pieces[i] + shift) > below);
    return text;
}

BLM_INLINE matches either(matches one, matches other) {
    FOR_EACH_PIECE one.pieces[i] |= other.pieces[i];
    return one;
}

BLM_INLINE uint64_t bits_of(matches found) {
    uint64_t bits = 0;
    FOR_EACH_PIECE bits |= piece_bits(found.pieces[i]) << i * sizeof(piece);
    return bits;
}

BLM_INLINE stretch overlay(stretch one, stretch other) {
    return either(one, other);
}

BLM_INLINE bool is_ascii(stretch text) {
    return !bits_of(text);
}
