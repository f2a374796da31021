AM_CPPFLAGS += -I$(srcdir)/programs

noinst_LTLIBRARIES += examples/libsolver.la
examples_libsolver_la_SOURCES = \
    programs/diffuse/rock.c \
    programs/diffuse/rock.h \
    programs/diffuse/solver.c \
    programs/diffuse/solver.h \
    programs/diffuse/step.h \
    programs/diffuse/step_cpu.c
examples_libsolver_la_LIBADD = $(HIP_LIBS)
if HAVE_HIP
examples_libsolver_la_SOURCES += programs/diffuse/step_gpu.hip
endif
programs/diffuse/step_gpu.lo: programs/diffuse/step.h $(pkginclude_HEADERS)

bin_PROGRAMS += programs/selvage-diffuse
programs_selvage_diffuse_SOURCES = \
    programs/diffuse/image.c \
    programs/diffuse/image.h \
    programs/diffuse/load.c \
    programs/diffuse/load.h \
    programs/diffuse/main.c \
    programs/diffuse/output.c \
    programs/diffuse/percolate.c \
    programs/diffuse/steady.c
programs_selvage_diffuse_LDADD = examples/libsolver.la $(PROGRAM_LIBS) $(TIFF_LIBS)
programs_selvage_diffuse_CPPFLAGS = $(AM_CPPFLAGS) $(TIFF_CFLAGS)
if HAVE_TIFF
programs_selvage_diffuse_SOURCES += programs/diffuse/tiff.c
else
programs_selvage_diffuse_SOURCES += programs/diffuse/no_tiff.c
endif
