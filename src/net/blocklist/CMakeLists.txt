target_sources(bloomline_net_objects PRIVATE
    address.c blocked_ranges.c canonical.c canonical_host.c canonical_international.c canonical_path.c describe.c
    matches.c open.c ranges.c review.c sort.c table.c
    read/adblock.c read/addresses.c read/columns.c read/defanged.c read/entries.c read/json.c
    read/compiled_list.c read/hidden.c read/layout.c
    read/list.c read/names.c read/notices.c read/patterns.c read/precedence.c
    read/sets.c
    read/documents/misp.c read/documents/rules.c read/documents/stix.c
    read/forms/access.c read/forms/forms.c read/forms/held_name.c read/forms/hosts.c
    read/forms/ipset.c read/forms/nft.c read/forms/proxies.c read/forms/ranges.c
    read/forms/reports.c read/forms/resolvers.c read/forms/routeros.c read/forms/rpz.c
    build/build.c build/builder.c build/cleared.c build/holders.c build/ranges.c build/records.c build/table.c
    lookup/addresses.c lookup/check.c lookup/hosts.c lookup/screen.c lookup/subdomains.c)
