target_sources(bloomline_net_objects PRIVATE
    extract.c search.c
    read/counted.c read/fields.c read/ipv6.c read/tokens.c read/units.c read/urls.c read/words.c
    screen/baseline.c screen/screen.c)

# An instruction set's flags go on its file alone. support/isa.h says which a kernel's name allows.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    target_sources(bloomline_net_objects PRIVATE screen/avx2.c screen/avx512.c)
    set_source_files_properties(screen/avx2.c TARGET_DIRECTORY bloomline_net_objects
        PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
    set_source_files_properties(screen/avx512.c TARGET_DIRECTORY bloomline_net_objects
        PROPERTIES COMPILE_OPTIONS "${avx512bw_flags}")
endif()
