find_path(BLOOMLINE_LEVELDB_DIR leveldb/c.h REQUIRED DOC "Parent of leveldb/ (libleveldb-dev)")
find_library(BLOOMLINE_LEVELDB_LIBRARY leveldb REQUIRED DOC "LevelDB (libleveldb-dev)")

bloomline_add_library(bloomline_leveldb
    DESCRIPTION "Bloomline's filter policy for LevelDB"
    HEADERS bloomline/leveldb.h
    SOURCES policy.c small_filter.c
    PUBLIC_LINK ${BLOOMLINE_LEVELDB_LIBRARY}
    PC_PUBLIC_LIBS -lleveldb)
target_include_directories(bloomline_leveldb_objects SYSTEM PRIVATE ${BLOOMLINE_LEVELDB_DIR})
