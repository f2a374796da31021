lib_libcore_la_SOURCES += \
    lib/particles/convert.c \
    lib/particles/coupling.c \
    lib/particles/coupling.h \
    lib/particles/crowd.c \
    lib/particles/positions.c \
    lib/particles/trip.c
