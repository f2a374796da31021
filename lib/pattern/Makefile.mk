lib_libcore_la_SOURCES += \
    lib/pattern/boundary.c \
    lib/pattern/directory.c \
    lib/pattern/directory.h \
    lib/pattern/draft.c \
    lib/pattern/draft.h \
    lib/pattern/factor.c \
    lib/pattern/factor.h \
    lib/pattern/ghosts.c \
    lib/pattern/grid.c \
    lib/pattern/grid.h \
    lib/pattern/halo.c \
    lib/pattern/halo.h \
    lib/pattern/lattice.c \
    lib/pattern/lattice.h \
    lib/pattern/lists.c \
    lib/pattern/match.c \
    lib/pattern/match.h \
    lib/pattern/overlap.c \
    lib/pattern/overlap.h \
    lib/pattern/pattern.c \
    lib/pattern/pattern.h \
    lib/pattern/pieces.c \
    lib/pattern/pieces.h \
    lib/pattern/reverse.c \
    lib/pattern/sides.c \
    lib/pattern/storage.c \
    lib/pattern/storage.h \
    lib/pattern/velocities.c \
    lib/pattern/velocities.h \
    lib/pattern/walk.c \
    lib/pattern/walk.h \
    lib/pattern/walls.c \
    lib/pattern/walls.h

pkginclude_HEADERS += include/selvage/boundary.h include/selvage/subset.h
