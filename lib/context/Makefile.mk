lib_libcore_la_SOURCES += \
    lib/context/choice.c \
    lib/context/choose.c \
    lib/context/context.c \
    lib/context/context.h \
    lib/context/ledger.c \
    lib/context/ledger.h \
    lib/context/runtime.c \
    lib/context/shared.c
