lib_libcore_la_SOURCES += \
    lib/particles/convert.c \
    lib/particles/convert.h \
    lib/particles/coupling.c \
    lib/particles/coupling.h \
    lib/particles/gather_scatter.c \
    lib/particles/positions.c \
    lib/particles/positions.h \
    lib/particles/runs.c \
    lib/particles/runs.h
