EXTRA_DIST += hip/compile hip/on-cuda/hip/hip_runtime.h

if HAVE_HIP
lib_libcore_la_SOURCES += hip/backend.hip hip/graph_cache.hip hip/copy.hip hip/fold.hip hip/graph.hip hip/move_word.h hip/runtime.h hip/vendor.hip
else
lib_libcore_la_SOURCES += lib/device/no_hip.c
endif

# For those who build the examples' kernels with nvcc.
if HIP_ON_CUDA
hiponcudadir = $(pkgincludedir)/on-cuda/hip
hiponcuda_HEADERS = hip/on-cuda/hip/hip_runtime.h
endif

AM_V_HIP = $(AM_V_HIP_@AM_V@)
AM_V_HIP_ = $(AM_V_HIP_@AM_DEFAULT_V@)
AM_V_HIP_0 = @echo "  HIP     " $@;

SUFFIXES = .hip
.hip.lo:
	$(AM_V_HIP)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(SHELL) $(srcdir)/hip/compile $(HIPCC) \
	    $(HIP_FLAGS) $(HIPFLAGS) $(INTERNAL_CPPFLAGS) -I$(srcdir)/examples -Wall -Wextra -Wconversion $(WERROR) -prefer-pic -c $< -o $@

hip/backend.lo hip/graph_cache.lo hip/copy.lo hip/fold.lo hip/graph.lo hip/vendor.lo: \
    hip/move_word.h hip/runtime.h lib/device/backend.h lib/device/combine.h lib/device/fold.h lib/device/program.h lib/device/signals.h $(pkginclude_HEADERS)
