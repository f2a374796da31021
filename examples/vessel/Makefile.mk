noinst_PROGRAMS += examples/selvage-vessel
examples_selvage_vessel_SOURCES = examples/vessel/kernels.h examples/vessel/main.c
examples_selvage_vessel_LDADD = $(EXAMPLE_KERNELS) $(PROGRAM_LIBS)
if HAVE_HIP
examples_libkernels_la_SOURCES += examples/vessel/kernels.hip
endif
