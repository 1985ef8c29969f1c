bloomline_add_test(leveldb SOURCES database.c small_filter.c
    LINK bloomline_leveldb_static failing_alloc)
