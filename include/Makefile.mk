include_HEADERS = include/selvage.h
pkginclude_HEADERS = \
    include/selvage/blocks.h \
    include/selvage/collective.h \
    include/selvage/colours.h \
    include/selvage/context.h \
    include/selvage/device.h \
    include/selvage/domain.h \
    include/selvage/fields.h \
    include/selvage/fused.h \
    include/selvage/fused_kernel.h \
    include/selvage/fused_rows.h \
    include/selvage/ghosts.h \
    include/selvage/graph.h \
    include/selvage/grid.h \
    include/selvage/halo.h \
    include/selvage/kernel.h \
    include/selvage/lattice.h \
    include/selvage/layout.h \
    include/selvage/lists.h \
    include/selvage/npy.h \
    include/selvage/pack.h \
    include/selvage/parcels.h \
    include/selvage/particles.h \
    include/selvage/pattern.h \
    include/selvage/plan.h \
    include/selvage/redistribute.h \
    include/selvage/runtime.h \
    include/selvage/status.h \
    include/selvage/walls.h
