lib_libcore_la_SOURCES += \
    lib/fortran/arrays.c \
    lib/fortran/bridge.c \
    lib/fortran/bridge.h \
    lib/fortran/fused.c
