EXTRA_DIST += test/ccl/checks.sh test/ccl/double.cpp test/ccl/run test/ccl/tests.sh

if HAVE_CHECK
test_selvage_test_SOURCES += \
    test/ccl/ccl.c \
    test/ccl/ccl_faults.c \
    test/ccl/library.h \
    test/ccl/set_up_failures.c \
    test/ccl/tune.c
endif
