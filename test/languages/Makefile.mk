if HAVE_CHECK
test_selvage_test_SOURCES += test/particle_edges.c

if HAVE_FORTRAN
check_PROGRAMS += test/selvage-fortran test/selvage-fortran-features
test_selvage_fortran_SOURCES = test/languages/fortran/exchanges.f90
test_selvage_fortran_LDADD = libselvage_fortran.la libselvage.la
test/languages/fortran/exchanges.$(OBJEXT): fortran/selvage.lo

test_selvage_fortran_features_SOURCES = \
    test/languages/fortran/expect.f90 \
    test/languages/fortran/features.f90 \
    test/languages/fortran/fused.f90 \
    test/languages/fortran/grids.f90 \
    test/languages/fortran/messages.f90 \
    test/languages/fortran/patterns.f90
test_selvage_fortran_features_LDADD = libselvage_fortran.la libselvage.la
FORTRAN_TEST_MODULES = test/languages/fortran/grids.$(OBJEXT) test/languages/fortran/messages.$(OBJEXT) \
    test/languages/fortran/patterns.$(OBJEXT) test/languages/fortran/fused.$(OBJEXT)
test/languages/fortran/expect.$(OBJEXT): fortran/selvage.lo
$(FORTRAN_TEST_MODULES): test/languages/fortran/expect.$(OBJEXT)
test/languages/fortran/features.$(OBJEXT): $(FORTRAN_TEST_MODULES)
endif

if HAVE_CXX
check_PROGRAMS += test/selvage-cxx
test_selvage_cxx_SOURCES = \
    test/languages/cxx/arrays.cpp \
    test/languages/cxx/collectives.cpp \
    test/languages/cxx/exchanges.cpp \
    test/languages/cxx/expect.hpp \
    test/languages/cxx/fused.cpp \
    test/languages/cxx/main.cpp \
    test/languages/cxx/unwinding.cpp
test_selvage_cxx_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/cxx -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
test_selvage_cxx_CXXFLAGS = -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Wshadow $(WERROR)
# If the library was built with a sanitizer, the program must link it too.
test_selvage_cxx_LDFLAGS = $(CFLAGS)
test_selvage_cxx_LDADD = libselvage.la
endif
endif
EXTRA_DIST += test/languages/checks.sh
