lib_libcore_la_SOURCES += \
    lib/transport/connections.c \
    lib/transport/connections.h \
    lib/transport/direct.c \
    lib/transport/peer.c \
    lib/transport/relay.c \
    lib/transport/relay.h \
    lib/transport/requests.c \
    lib/transport/requests.h \
    lib/transport/self.c \
    lib/transport/staged.c
