lib_libcore_la_SOURCES += \
    lib/blocks/blocks.c \
    lib/blocks/blocks.h \
    lib/blocks/piece.c \
    lib/blocks/sites.c
