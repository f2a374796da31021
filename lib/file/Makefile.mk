lib_libcore_la_SOURCES += \
    lib/file/chunks.c \
    lib/file/chunks.h \
    lib/file/file.c \
    lib/file/file.h \
    lib/file/npy.c \
    lib/file/npy_header.c \
    lib/file/npy_header.h
