/* Reads an IPv4 address with byte shuffles, in a third of the steps of blm_parse_dotted. */

/* The same answers as that, but it reads the 16 bytes before the token's end. */
BLM_INLINE bool parse_address(struct blm_text token, uint32_t *out) {
    const simde__m128i text = simde_mm_loadu_si128(token.at + token.size - 16);
    const uint32_t start = (uint32_t)(16 - blm_min(token.size, 16));
    const uint64_t first_dot =
        (uint32_t)simde_mm_movemask_epi8(simde_mm_cmpeq_epi8(text, simde_mm_set1_epi8('.'))) >>
        start << start;
    const uint64_t second_dot = first_dot & (first_dot - 1);
    const uint64_t third_dot = second_dot & (second_dot - 1);
    /* A byte for each octet. */
    const uint32_t ends = (uint32_t)(lowest_bit(first_dot) | lowest_bit(second_dot) << 8 |
                                     lowest_bit(third_dot) << 16 | 16 << 24);
    const uint32_t starts = (ends << 8) + 0x01010100 + start, sizes = ends - starts;

    /* Each octet's digits go to the end of four bytes of their own, after zeros. */
    const simde__m128i spread = simde_mm_set_epi32(0x03030303, 0x02020202, 0x01010101, 0);
    const simde__m128i places =
        simde_mm_sub_epi8(simde_mm_shuffle_epi8(simde_mm_cvtsi32_si128((int32_t)ends), spread),
                          simde_mm_set1_epi32(0x01020304));
    const simde__m128i unused = simde_mm_cmpgt_epi8(
        simde_mm_shuffle_epi8(simde_mm_cvtsi32_si128((int32_t)starts), spread), places);
    const simde__m128i digits =
        simde_mm_shuffle_epi8(text ^ simde_mm_set1_epi8('0'), places | unused);
    const simde__m128i octets = simde_mm_madd_epi16(
        simde_mm_maddubs_epi16(digits, simde_mm_set1_epi32(0x010A6400)), simde_mm_set1_epi16(1));
    *out = (uint32_t)simde_mm_cvtsi128_si32(
        simde_mm_shuffle_epi8(octets, simde_mm_set1_epi32(0x0004080C)));

    const simde__m128i excess =
        simde_mm_subs_epu8(digits, simde_mm_set1_epi8(9)) | simde_mm_srli_epi32(octets, 8);
    return simde_mm_testz_si128(excess, excess) && !((sizes | (sizes - 0x01010101)) & 0xFCFCFCFC);
}
