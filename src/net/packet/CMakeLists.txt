target_sources(bloomline_net_objects PRIVATE
    decode.c dns.c fields.c flow_table.c group.c hello.c http.c match.c target.c tracker.c tuple.c)
