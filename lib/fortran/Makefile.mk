lib_libcore_la_SOURCES += \
    lib/fortran/bridge.c \
    lib/fortran/bridge.h
