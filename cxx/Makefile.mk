include_HEADERS += cxx/selvage.hpp
pkginclude_HEADERS += \
    cxx/selvage/array.hpp \
    cxx/selvage/collective.hpp \
    cxx/selvage/context.hpp \
    cxx/selvage/device.hpp \
    cxx/selvage/error.hpp \
    cxx/selvage/fields.hpp \
    cxx/selvage/grid.hpp \
    cxx/selvage/owner.hpp \
    cxx/selvage/pack.hpp \
    cxx/selvage/parcels.hpp \
    cxx/selvage/particles.hpp \
    cxx/selvage/pattern.hpp \
    cxx/selvage/plan.hpp
EXTRA_DIST += cxx/left-out.txt
dist_manual_DATA += docs/cxx.md
