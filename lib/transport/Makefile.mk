lib_libcore_la_SOURCES += \
    lib/device/stamps.h \
    lib/transport/ccl.c \
    lib/transport/ccl_comm.c \
    lib/transport/ccl_comm.h \
    lib/transport/ccl_library.c \
    lib/transport/ccl_library.h \
    lib/transport/ccl_strict.c \
    lib/transport/ccl_trial.c \
    lib/transport/ccl_trial.h \
    lib/transport/ccl_vendor.c \
    lib/transport/connections.c \
    lib/transport/connections.h \
    lib/transport/direct.c \
    lib/transport/mpi_channel.c \
    lib/transport/mpi_channel.h \
    lib/transport/peer.c \
    lib/transport/progress_thread.c \
    lib/transport/progress_thread.h \
    lib/transport/requests.c \
    lib/transport/requests.h \
    lib/transport/self.c \
    lib/transport/staged.c \
    lib/transport/steps.c \
    lib/transport/steps.h \
    lib/transport/transport.c \
    lib/transport/transport.h
