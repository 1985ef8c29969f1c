#include "redis/filter/probes.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/bitmap.h"

/* ORs a mask into a shard, atomically, and only if the marker is there: so no write brings a lost
 * shard back. ARGV: the size of the bits, the marker, whether to return the old bytes, the mask,
 * and the first and last offset of each block that the mask covers (none: the whole shard).
 *
 * Gathering the blocks for one BITOP takes the server about half the time of BITFIELD's eight SETs
 * a key. BITOP needs scratch keys, which a migrating slot refuses; without them Lua does the OR.
 *
 * A script that fails keeps what it wrote, and the server may refuse any command. So the mask's
 * scratch key expires by itself, and the other is made only once DEL is known to work. */
static const char add_script[] =
    "local call,A,shard,s1,s2=redis.call,ARGV,unpack(KEYS)\n"
    "if call('GETRANGE',shard,A[1],'-1')~=A[2] then return 0 end\n"
    "local mask,old,n,new,refused=A[4],'',(#A-4)/2\n"
    "local function merge(into,bytes)\n"
    " call('SET',s2,mask,'PX',10000) call('DEL',s1)\n"
    " if bytes then call('SET',s1,bytes) end\n"
    " local reply=redis.pcall('BITOP','OR',into,into,s2)\n"
    " if bytes and type(reply)~='table' then reply=redis.pcall('GET',s1) end\n"
    " call('DEL',s1,s2)\n"
    " return reply,type(reply)=='table'\n"
    "end\n"
    "if n==0 and s1 then\n"
    " if A[3]=='1' then old=call('GETRANGE',shard,0,#mask-1) end\n"
    " local ttl=call('PTTL',shard)\n"
    " new,refused=merge(shard) if refused then return new end\n"
    " if ttl>=0 then call('PEXPIRE',shard,ttl+1) end\n"
    " return old\n"
    "end\n"
    "if n==0 then A[5],A[6],n=0,#mask-1,1 end\n"
    "local parts,size={},#mask/n\n"
    "for i=1,n do parts[i]=call('GETRANGE',shard,A[2*i+3],A[2*i+4]) end\n"
    "old=table.concat(parts)\n"
    "if s1 then\n"
    " new,refused=merge(s1,old) if refused then return new end\n"
    "else\n"
    " local words,get,OR,F={},struct.unpack,bit.bor,'<i4i4i4i4'\n"
    " for at=1,#mask,16 do\n"
    "  local a,b,c,d=get(F,old,at) local e,f,g,h=get(F,mask,at)\n"
    "  words[(at+15)/16]=struct.pack(F,OR(a,e),OR(b,f),OR(c,g),OR(d,h))\n"
    " end\n"
    " new=table.concat(words)\n"
    "end\n"
    "local sub=string.sub\n"
    "for i=1,n do\n"
    " local part=sub(new,(i-1)*size+1,i*size)\n"
    /* One write is always made, so that WAIT also covers bits that another client just set. */
    " if i==1 or part~=parts[i] then call('SETRANGE',shard,A[2*i+3],part) end\n"
    "end\n"
    "return A[3]=='1' and old or ''\n";

/* For fewer blocks, Lua's OR is cheaper than making the scratch keys. */
enum { MIN_BLOCKS_FOR_BITOP = 3 };

static size_t shard_size(const struct blm_probes *probes) {
    return blm_shard_size(probes->shard.table, probes->shard.index);
}

static bool is_dense(const struct blm_probes *probes, size_t blocks_per_probe) {
    return probes->count * blocks_per_probe * BLM_BLOCK_SIZE >= shard_size(probes);
}

static size_t offset_of(const struct blm_probe *probe) {
    return (size_t)probe->block * BLM_BLOCK_SIZE;
}

BLM_INLINE bool answer(uint64_t *bitmap, const struct blm_probe *probe, const char *block) {
    const uint64_t missed = !blm_block_has((const uint8_t *)block, probe->positions);
    bitmap[probe->key / 64] &= ~(missed << probe->key % 64);
    return !missed;
}

/* ---- Lookups ---- */

/* The marker comes last, to vouch for the reads before it. */
size_t blm_probes_encode_lookup(const struct blm_probes *probes,
                                const struct blm_attempt *attempt) {
    if (is_dense(probes, BLM_DENSE_READ_BLOCKS))
        return blm_shard_encode_read(probes->shard, attempt, true);
    for (size_t i = 0; i < probes->count; i++)
        blm_shard_encode_range(attempt, offset_of(&probes->items[i]), BLM_BLOCK_SIZE);
    return probes->count * BLM_BLOCK_SIZE + blm_shard_encode_read(probes->shard, attempt, false);
}

bloomline_status blm_probes_accept_lookup(const struct blm_probes *probes,
                                          redisReply *const *replies) {
    const struct blm_probe *items = probes->items;
    const size_t count = probes->count;
    const bool dense = is_dense(probes, BLM_DENSE_READ_BLOCKS);
    bloomline_status status =
        blm_shard_check_read(probes->shard, replies[dense ? 0 : count], dense);
    if (status) return status;
    for (size_t i = 0; i < count; i++) {
        if (!dense && (status = blm_shard_check_size(probes->shard, replies[i], BLM_BLOCK_SIZE)))
            return status;
        answer(probes->bitmap, &items[i],
               dense ? replies[0]->str + offset_of(&items[i]) : replies[i]->str);
    }
    return BLOOMLINE_OK;
}

/* ---- Adds ----
 * A sparse mask holds each block once, in rising order; a dense one is as large as the shard. */

static int by_block_then_key(const void *left, const void *right) {
    const struct blm_probe *a = left, *b = right;
    if (a->block != b->block) return a->block < b->block ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static bool starts_block(const struct blm_probes *probes, size_t i) {
    return i == 0 || probes->items[i].block != probes->items[i - 1].block;
}

static size_t mask_size(const struct blm_probes *probes, bool dense) {
    if (dense) return shard_size(probes);
    size_t blocks = 0;
    for (size_t i = 0; i < probes->count; i++) blocks += starts_block(probes, i);
    return blocks * BLM_BLOCK_SIZE;
}

/* Adds the probes in turn to bytes laid out as a mask, and answers first if there is a bitmap. */
BLM_INLINE void replay(const struct blm_probes *probes, bool dense, char *bytes, uint64_t *bitmap) {
    size_t blocks = 0;
    for (size_t i = 0; i < probes->count; i++) {
        const struct blm_probe *probe = &probes->items[i];
        if (!dense) blocks += starts_block(probes, i);
        char *block = bytes + (dense ? offset_of(probe) : (blocks - 1) * BLM_BLOCK_SIZE);
        if (bitmap && answer(bitmap, probe, block) && probes->passed)
            blm_set_bit_if(probes->passed, probe->key, true);
        blm_block_set((uint8_t *)block, probe->positions);
    }
}

static void encode_script_keys(const struct blm_attempt *attempt, unsigned scratch_keys) {
    blm_resp_number(attempt->out, 1 + scratch_keys);
    blm_resp_text(attempt->out, attempt->key);
    for (unsigned i = 1; i <= scratch_keys; i++) {
        char key[BLM_KEY_SIZE];
        snprintf(key, sizeof key, "%s:scratch%u", attempt->key, i);
        blm_resp_text(attempt->out, key);
    }
}

size_t blm_probes_encode_add(const struct blm_probes *probes, const struct blm_attempt *attempt) {
    const bool dense = is_dense(probes, BLM_DENSE_WRITE_BLOCKS);
    if (!dense) qsort(probes->items, probes->count, sizeof *probes->items, by_block_then_key);
    const size_t size = mask_size(probes, dense), blocks = size / BLM_BLOCK_SIZE;
    const unsigned scratch_keys = attempt->slot_in_motion || blocks < MIN_BLOCKS_FOR_BITOP ? 0 : 2;
    char marker[BLM_MARKER_LENGTH + 1];
    blm_shard_marker(probes->shard.table, probes->shard.index, marker);

    struct blm_resp *out = attempt->out;
    blm_resp_command(out, "EVAL", 7 + scratch_keys + (dense ? 0 : 2 * blocks));
    blm_resp_text(out, add_script);
    encode_script_keys(attempt, scratch_keys);
    blm_resp_number(out, shard_size(probes));
    blm_resp_text(out, marker);
    blm_resp_number(out, probes->bitmap != NULL);
    uint8_t *mask = blm_resp_blank(out, size);
    if (mask) replay(probes, dense, memset(mask, 0, size), NULL);
    for (size_t i = 0; !dense && i < probes->count; i++) {
        if (!starts_block(probes, i)) continue;
        blm_resp_number(out, offset_of(&probes->items[i]));
        blm_resp_number(out, offset_of(&probes->items[i]) + BLM_BLOCK_SIZE - 1);
    }
    return probes->bitmap ? size : 0;
}

bloomline_status blm_probes_accept_add(const struct blm_probes *probes, redisReply *reply) {
    if (reply->type == REDIS_REPLY_INTEGER || reply->type == REDIS_REPLY_ERROR)
        return blm_shard_lost(probes->shard);
    const bool dense = is_dense(probes, BLM_DENSE_WRITE_BLOCKS);
    const bloomline_status status =
        blm_shard_check_size(probes->shard, reply, probes->bitmap ? mask_size(probes, dense) : 0);
    if (!status && probes->bitmap) replay(probes, dense, reply->str, probes->bitmap);
    return status;
}
