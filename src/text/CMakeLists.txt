# The one reader of text. It is no library of its own: libbloomline-net and the command hold it.
find_library(BLOOMLINE_Z_LIBRARY z REQUIRED DOC "zlib (zlib1g-dev)")
find_library(BLOOMLINE_ZSTD_LIBRARY zstd REQUIRED DOC "libzstd (libzstd-dev)")
find_library(BLOOMLINE_LZMA_LIBRARY lzma REQUIRED DOC "liblzma (liblzma-dev)")
find_library(BLOOMLINE_BZ2_LIBRARY bz2 REQUIRED DOC "libbz2 (libbz2-dev)")
set(BLOOMLINE_TEXT_LIBRARIES ${BLOOMLINE_Z_LIBRARY} ${BLOOMLINE_ZSTD_LIBRARY}
    ${BLOOMLINE_LZMA_LIBRARY} ${BLOOMLINE_BZ2_LIBRARY} CACHE INTERNAL "")

add_library(bloomline_text OBJECT codecs.c heading.c json.c lines.c rows.c source.c)
bloomline_configure(bloomline_text)
