# The tests link the core itself, which lets them reach what libselvage hides.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_CPPFLAGS = $(INTERNAL_CPPFLAGS)
lib_libcore_la_LIBADD = $(HIP_LIBS)
lib_libcore_la_SOURCES = \
    lib/base/error.c \
    lib/base/error.h \
    lib/base/set.c \
    lib/base/set.h \
    lib/base/settings.c \
    lib/base/settings.h \
    lib/base/util.c \
    lib/base/util.h \
    lib/base/version.c \
    lib/device/backend.h \
    lib/device/backends.c \
    lib/device/cpu.c \
    lib/device/cpu.h \
    lib/device/cpu_run.c \
    lib/device/cpu_shm.c \
    lib/device/device.c \
    lib/device/device.h \
    lib/device/event.c \
    lib/device/graph.c \
    lib/device/graph.h \
    lib/device/host.c \
    lib/device/program.h \
    lib/device/stream.c \
    lib/device/strict.c \
    lib/device/strict.h \
    lib/device/strict_memory.c \
    lib/device/strict_queue.c \
    lib/comm/awareness.c \
    lib/comm/awareness.h \
    lib/comm/cartesian.c \
    lib/comm/cartesian.h \
    lib/comm/comm.c \
    lib/comm/comm.h \
    lib/comm/hook.c \
    lib/comm/hook.h \
    lib/comm/mail.c \
    lib/comm/mail.h \
    lib/comm/node.c \
    lib/comm/node.h \
    lib/context/choice.c \
    lib/context/choose.c \
    lib/context/context.c \
    lib/context/context.h \
    lib/context/ledger.c \
    lib/context/ledger.h \
    lib/context/shared.c \
    lib/pattern/draft.c \
    lib/pattern/draft.h \
    lib/pattern/factor.c \
    lib/pattern/grid.c \
    lib/pattern/grid.h \
    lib/pattern/halo.c \
    lib/pattern/lattice.c \
    lib/pattern/lists.c \
    lib/pattern/match.c \
    lib/pattern/pattern.c \
    lib/pattern/pattern.h \
    lib/pattern/sides.c \
    lib/pattern/storage.c \
    lib/pattern/storage.h \
    lib/pattern/velocities.c \
    lib/pattern/velocities.h \
    lib/pattern/walk.c \
    lib/pack/binding.c \
    lib/pack/binding.h \
    lib/pack/cargo.c \
    lib/pack/cargo.h \
    lib/pack/compile.c \
    lib/pack/compile.h \
    lib/pack/launch.c \
    lib/pack/packer.c \
    lib/pack/tiles.c \
    lib/transport/direct.c \
    lib/transport/peer.c \
    lib/transport/relay.c \
    lib/transport/relay.h \
    lib/transport/requests.c \
    lib/transport/requests.h \
    lib/transport/self.c \
    lib/transport/staged.c \
    lib/transport/wiring.c \
    lib/transport/wiring.h \
    lib/exchange/checksum.c \
    lib/exchange/exchange.c \
    lib/exchange/plan.c \
    lib/exchange/plan.h \
    lib/exchange/progress.c \
    lib/exchange/stats.c \
    lib/exchange/verify.c

lib_LTLIBRARIES = libselvage.la
libselvage_la_SOURCES =
libselvage_la_LIBADD = lib/libcore.la
libselvage_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^slv_'
