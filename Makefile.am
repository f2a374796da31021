ACLOCAL_AMFLAGS = -I m4

PUBLIC_CPPFLAGS = -I$(srcdir)/include -D_GNU_SOURCE
INTERNAL_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir)/lib
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
    $(NO_OPENMP_WARNINGS) $(NO_MPI_WARNINGS) $(WERROR)
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir)/examples
AM_CFLAGS = -std=c17 $(WARNINGS) $(OPENMP_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
EXTRA_DIST = quickstart tools/install-packages
CLEANFILES =

# Libtool's current:revision:age. A release that adds to the interface raises the first and the last.
LIBRARY_VERSION = 0:0:0

include include/Makefile.mk
include lib/Makefile.mk
include hip/Makefile.mk
include package/Makefile.mk
include fortran/Makefile.mk
include examples/Makefile.mk
include bench/Makefile.mk
include test/Makefile.mk
include docs/Makefile.mk
