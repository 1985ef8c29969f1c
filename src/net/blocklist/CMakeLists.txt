target_sources(bloomline_net_objects PRIVATE
    address.c canonical.c canonical_host.c canonical_path.c
    notices.c read_addresses.c read_columns.c read_json.c read_list.c read_names.c read_rules.c
    builder.c build.c build_ranges.c build_table.c
    open.c ranges.c table.c describe.c
    check.c lookup_addresses.c lookup_hosts.c)
