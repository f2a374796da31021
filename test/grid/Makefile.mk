EXTRA_DIST += test/grid/checks.sh

if HAVE_CHECK
test_selvage_test_SOURCES += \
    test/grid/fields.c \
    test/grid/order.c \
    test/grid/parts.c
endif
