lib_libcore_la_SOURCES += \
    lib/pack/binding.c \
    lib/pack/binding.h \
    lib/pack/compile.c \
    lib/pack/compile.h \
    lib/pack/compiler.c \
    lib/pack/compiler.h \
    lib/pack/copy.c \
    lib/pack/copy.h \
    lib/pack/field_checks.c \
    lib/pack/field_checks.h \
    lib/pack/launch.c \
    lib/pack/merge.c \
    lib/pack/merge.h \
    lib/pack/message_layout.c \
    lib/pack/message_layout.h \
    lib/pack/packer.c \
    lib/pack/repeats.c \
    lib/pack/repeats.h \
    lib/pack/subset.c \
    lib/pack/subset.h \
    lib/pack/tables.c \
    lib/pack/tables.h \
    lib/pack/walls.c \
    lib/pack/walls.h
