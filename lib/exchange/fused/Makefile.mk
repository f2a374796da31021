lib_libcore_la_SOURCES += \
    lib/exchange/fused/checker.c \
    lib/exchange/fused/checker.h \
    lib/exchange/fused/directions.c \
    lib/exchange/fused/directions.h \
    lib/exchange/fused/fused.c \
    lib/exchange/fused/fused.h \
    lib/exchange/fused/list.c \
    lib/exchange/fused/steps.c \
    lib/exchange/fused/view.c
