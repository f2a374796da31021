pkginclude_HEADERS += include/selvage/array.h
