noinst_LTLIBRARIES += examples/libcli.la
examples_libcli_la_SOURCES = examples/cli/cli.c examples/cli/cli.h
PROGRAM_LIBS = examples/libcli.la libselvage.la -lm

noinst_LTLIBRARIES += examples/libsolver.la
examples_libsolver_la_SOURCES = \
    examples/diffuse/rock.c \
    examples/diffuse/rock.h \
    examples/diffuse/solver.c \
    examples/diffuse/solver.h \
    examples/diffuse/step.h \
    examples/diffuse/step_cpu.c
examples_libsolver_la_LIBADD = $(HIP_LIBS)
if HAVE_HIP
examples_libsolver_la_SOURCES += examples/diffuse/step_gpu.hip
AM_CPPFLAGS += -DWITH_HIP
endif
examples/diffuse/step_gpu.lo: examples/diffuse/step.h $(pkginclude_HEADERS)

bin_PROGRAMS += examples/selvage-diffuse
examples_selvage_diffuse_SOURCES = \
    examples/diffuse/main.c \
    examples/diffuse/output.c \
    examples/diffuse/percolate.c \
    examples/diffuse/steady.c
examples_selvage_diffuse_LDADD = examples/libsolver.la $(PROGRAM_LIBS)

noinst_PROGRAMS += examples/selvage-adopt
examples_selvage_adopt_SOURCES = examples/adopt/legacy.c examples/adopt/legacy.h examples/adopt/main.c
examples_selvage_adopt_LDADD = $(PROGRAM_LIBS)
