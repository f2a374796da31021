lib_libcore_la_SOURCES += \
    lib/device/backend.h \
    lib/device/backends.c \
    lib/device/buffer.c \
    lib/device/buffer.h \
    lib/device/combine.h \
    lib/device/cpu.c \
    lib/device/cpu.h \
    lib/device/cpu_copy.c \
    lib/device/cpu_fold.c \
    lib/device/cpu_run.c \
    lib/device/cpu_shm.c \
    lib/device/device.c \
    lib/device/device.h \
    lib/device/event.c \
    lib/device/fold.h \
    lib/device/graph.c \
    lib/device/graph.h \
    lib/device/host.c \
    lib/device/program.h \
    lib/device/shape.c \
    lib/device/signals.h \
    lib/device/stream.c \
    lib/device/strict.c \
    lib/device/strict.h \
    lib/device/strict_memory.c \
    lib/device/strict_queue.c
