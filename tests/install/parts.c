/* Calls into each library besides the core. */
#include <bloomline/leveldb.h>
#include <bloomline/packet.h>
#include <bloomline/redis.h>

static bool blocklist_works(void) {
    bloomline_blocklist_builder *builder;
    bloomline_blocklist *list = NULL;
    const uint32_t addresses[] = {0xC0000201, 0xC6336401};
    uint64_t listed = 0;
    if (bloomline_blocklist_builder_create(&builder) == BLOOMLINE_OK &&
        bloomline_blocklist_add_text(builder, "list", "192.0.2.0/24", 12, NULL) == BLOOMLINE_OK &&
        bloomline_blocklist_build(&list, builder, NULL) == BLOOMLINE_OK)
        bloomline_blocklist_check_ipv4(list, addresses, 2, &listed, NULL);
    bloomline_blocklist_free(list);
    bloomline_blocklist_builder_free(builder);
    return listed == 1 && bloomline_link_supported(BLOOMLINE_LINK_ETHERNET);
}

int main(void) {
    bloomline_redis *redis; /* it connects only when used */
    leveldb_filterpolicy_t *policy;
    if (bloomline_redis_open(&redis, "unix:///nowhere", "name", NULL, NULL, 0) != BLOOMLINE_OK ||
        bloomline_leveldb_create_policy(&policy, 10) != BLOOMLINE_OK)
        return 1;
    bloomline_redis_close(redis);
    leveldb_filterpolicy_destroy(policy);
    return blocklist_works() ? 0 : 1;
}
