bloomline_add_library(bloomline_arrow
    DESCRIPTION "Bloomline's calls on Arrow arrays"
    HEADERS bloomline/arrow.h
    SOURCES calls.c column.c decimal.c hash.c reader.c
    LINK m
    PC_LIBS -lm)
