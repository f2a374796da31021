if HAVE_CHECK
test_selvage_test_SOURCES += test/particle_edges.c

if HAVE_FORTRAN
check_PROGRAMS += test/selvage-fortran
test_selvage_fortran_SOURCES = test/languages/fortran.f90
test_selvage_fortran_LDADD = libselvage_fortran.la libselvage.la
test/languages/fortran.$(OBJEXT): fortran/selvage.lo
endif
endif
EXTRA_DIST += test/languages/checks.sh
