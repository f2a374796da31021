lib_libcore_la_SOURCES += \
    lib/collective/broadcast.c \
    lib/collective/fold.c \
    lib/collective/parcels.c \
    lib/collective/reduce.c \
    lib/collective/staging.c \
    lib/collective/staging.h
