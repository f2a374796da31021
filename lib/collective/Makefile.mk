lib_libcore_la_SOURCES += \
    lib/collective/allreduce.c \
    lib/collective/allreduce.h \
    lib/collective/broadcast.c \
    lib/collective/fold.c \
    lib/collective/fold.h \
    lib/collective/parcels.c \
    lib/collective/reduce.c \
    lib/collective/staging.c \
    lib/collective/staging.h
