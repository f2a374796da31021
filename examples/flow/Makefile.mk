noinst_PROGRAMS += examples/selvage-flow
examples_selvage_flow_SOURCES = \
    examples/flow/channel.c examples/flow/channel.h examples/flow/main.c examples/flow/physics.h examples/flow/step.h
examples_selvage_flow_LDADD = $(FLOW_KERNELS) $(PROGRAM_LIBS)

if HAVE_HIP
FLOW_KERNELS = examples/libflow.la
noinst_LTLIBRARIES += examples/libflow.la
examples_libflow_la_SOURCES = examples/flow/step.hip
examples_libflow_la_LIBADD = $(HIP_LIBS)
endif

EXTRA_DIST += test/step/checks.sh
