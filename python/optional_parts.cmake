# For `pip install`: leaves out the parts whose libraries are missing, where a plain build stops.

# bloomline_keep_if_found(<option> <header>=<library>...)
function(bloomline_keep_if_found option)
    foreach(pair IN LISTS ARGN)
        string(REPLACE "=" ";" pair ${pair})
        list(GET pair 0 header)
        list(GET pair 1 library)
        find_path(${library}_header ${header} NO_CACHE)
        find_library(${library}_library ${library} NO_CACHE)
        if(NOT ${library}_header OR NOT ${library}_library)
            message(WARNING "${option} is off, because ${header} or lib${library} is missing")
            set(${option} OFF CACHE BOOL "")
            return()
        endif()
    endforeach()
endfunction()

bloomline_keep_if_found(BLOOMLINE_BUILD_NET
    nettle/gcm.h=nettle uninorm.h=unistring zlib.h=z zstd.h=zstd lzma.h=lzma bzlib.h=bz2)
bloomline_keep_if_found(BLOOMLINE_BUILD_REDIS hiredis/hiredis.h=hiredis)
