lib_libcore_la_SOURCES += \
    lib/pack/binding.c \
    lib/pack/binding.h \
    lib/pack/compile.c \
    lib/pack/compile.h \
    lib/pack/launch.c \
    lib/pack/merge.c \
    lib/pack/message_layout.c \
    lib/pack/message_layout.h \
    lib/pack/packer.c \
    lib/pack/tiles.c
