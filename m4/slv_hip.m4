# SLV_HIP
# Finds the GPU compiler. Sets HIPCC, HIP_FLAGS, HIP_LIBS, slv_hip_summary, slv_ranges and the conditional HAVE_HIP.
AC_DEFUN([SLV_HIP], [
AC_ARG_WITH([hip], [AS_HELP_STRING([--with-hip=auto|amd|nvidia|no], [the GPU platform @<:@auto@:>@])],
            [], [with_hip=auto])
AC_ARG_WITH([gpu-arch], [AS_HELP_STRING([--with-gpu-arch=LIST], [GPU architectures, such as gfx90a or sm_80,sm_90])])
AC_ARG_VAR([HIPCC], [the GPU compiler: hipcc for AMD, nvcc for NVIDIA])
AC_ARG_VAR([HIPFLAGS], [more flags for the GPU compiler @<:@-O3@:>@])
AC_ARG_VAR([ROCM_PATH], [where ROCm is @<:@/opt/rocm@:>@])
AC_ARG_VAR([CUDA_HOME], [where CUDA is @<:@/usr/local/cuda@:>@])
: "${HIPFLAGS=-O3}"
slv_archs=$(echo "$with_gpu_arch" | tr ',;' '  ')
slv_rocm=${ROCM_PATH:-/opt/rocm}
AC_PATH_PROG([slv_hipcc], [hipcc], [], [$ROCM_PATH/bin:$PATH:$slv_rocm/bin])
AC_PATH_PROG([slv_nvcc], [nvcc], [], [$CUDA_HOME/bin:$PATH:/usr/local/cuda/bin])

slv_platform=$with_hip
AS_CASE([$with_hip],
    [auto|yes], [_SLV_HIP_GUESS],
    [amd|nvidia|no], [],
    [AC_MSG_ERROR([--with-hip is $with_hip; the choices are auto, amd, nvidia and no])])
AS_CASE([$slv_platform], [amd], [_SLV_HIP_AMD], [nvidia], [_SLV_HIP_NVIDIA])

slv_hip_summary=no
AS_IF([test "$slv_platform" != no], [
    AC_MSG_CHECKING([whether $HIPCC builds a kernel for $slv_archs])
    _SLV_HIP_TRY([
        AC_MSG_RESULT([yes])
        slv_hip_summary="$slv_platform, $slv_archs"
    ], [
        AC_MSG_RESULT([no])
        AS_IF([test "$with_hip" != auto || test -n "$with_gpu_arch"],
              [AC_MSG_ERROR([$HIPCC cannot build for $slv_archs (see config.log): check --with-gpu-arch, and install $slv_packages])])
        slv_hip_summary="no ($HIPCC does not work; see config.log)"
        slv_platform=no
    ])
])
slv_ranges=no
AS_CASE([$slv_platform],
    [amd], [_SLV_HIP_RANGES([ROCTX], [roctracer/roctx.h], [roctxRangePop], [-lroctx64])],
    [nvidia], [_SLV_HIP_RANGES([NVTX], [nvtx3/nvToolsExt.h], [nvtxRangePop], [-ldl])],
    [HIP_FLAGS= HIP_LIBS= slv_run_path=])
# Libtool does not pass on a run path from a convenience library, so every link is given it.
LDFLAGS="$LDFLAGS $slv_run_path"
AC_SUBST([HIP_FLAGS])
AC_SUBST([HIP_LIBS])
AM_CONDITIONAL([HAVE_HIP], [test "$slv_platform" != no])
AM_CONDITIONAL([HIP_ON_CUDA], [test "$slv_platform" = nvidia && test "$slv_own_header" = yes])
])

# Chooses the platform by what was asked for, then by the driver that is loaded, then by the compiler that is there.
AC_DEFUN([_SLV_HIP_GUESS], [
AS_CASE(["$slv_archs $HIPCC"],
    [*gfx*|*hipcc], [slv_platform=amd],
    [*sm_*|*nvcc], [slv_platform=nvidia],
    [AS_IF([test -n "$slv_hipcc" && test -e /dev/kfd], [slv_platform=amd],
           [test -n "$slv_nvcc"], [slv_platform=nvidia],
           [test -n "$slv_hipcc"], [slv_platform=amd],
           [test "$with_hip" = auto], [slv_platform=no],
           [AC_MSG_ERROR([no GPU compiler found: install hipcc (AMD) or nvidia-cuda-toolkit (NVIDIA), or set HIPCC])])])
])

AC_DEFUN([_SLV_HIP_AMD], [
slv_packages="hipcc, libamdhip64-dev and rocm-device-libs (Debian, Ubuntu), or ROCm"
: "${HIPCC:=$slv_hipcc}"
AS_IF([test -z "$HIPCC"], [AC_MSG_ERROR([no hipcc found: install $slv_packages; or set ROCM_PATH or HIPCC])])
: "${slv_archs:=gfx908 gfx90a gfx1030}"
HIP_FLAGS="-x hip -std=c++17"
for slv_arch in $slv_archs; do
    HIP_FLAGS="$HIP_FLAGS --offload-arch=$slv_arch"
done
_SLV_HIP_LIBS([amdhip64], [lib])
HIPCC="env HIP_PLATFORM=amd $HIPCC"
])

AC_DEFUN([_SLV_HIP_NVIDIA], [
slv_packages="the CUDA toolkit (nvidia-cuda-toolkit on Debian and Ubuntu)"
: "${HIPCC:=$slv_nvcc}"
AS_IF([test -z "$HIPCC"], [AC_MSG_ERROR([no nvcc found: install $slv_packages; or set CUDA_HOME or HIPCC])])
: "${slv_archs:=sm_75 sm_80 sm_90}"
slv_flags="-x cu -std=c++17"
for slv_arch in $slv_archs; do
    slv_flags="$slv_flags -gencode=arch=compute_${slv_arch#sm_},code=$slv_arch"
done
# PTX for the last one lets newer GPUs run it too.
slv_flags="$slv_flags -gencode=arch=compute_${slv_arch#sm_},code=compute_${slv_arch#sm_}"
_SLV_HIP_LIBS([cudart], [lib64])

AC_MSG_CHECKING([whether HIP's own headers work with this CUDA])
HIP_FLAGS="$slv_flags -D__HIP_PLATFORM_NVIDIA__ -I$slv_rocm/include"
_SLV_HIP_TRY([slv_own_header=no; AC_MSG_RESULT([yes])], [slv_own_header=yes; AC_MSG_RESULT([no])])
AS_IF([test "$slv_own_header" = yes], [HIP_FLAGS="$slv_flags -I$srcdir/hip/on-cuda"])
])

# _SLV_HIP_LIBS(RUNTIME, FOLDER)
# The runtime lies in FOLDER beside the compiler's bin, unless the system has it.
AC_DEFUN([_SLV_HIP_LIBS], [
slv_libdir=$(dirname "$(dirname "$(command -v "${HIPCC%% *}")")")/$2
HIP_LIBS="-l$1 -lstdc++"
slv_run_path=
AS_IF([test -e "$slv_libdir/lib$1.so"], [
    slv_run_path=-Wl,-rpath,$slv_libdir
    HIP_LIBS="-L$slv_libdir $slv_run_path $HIP_LIBS"
])
])

# _SLV_HIP_RANGES(NAME, HEADER, FUNCTION, LIBRARY)
# Uses the vendor's library for marking ranges in a profile, if it is there.
AC_DEFUN([_SLV_HIP_RANGES], [
AC_MSG_CHECKING([for $1])
slv_libs=$HIP_LIBS
HIP_LIBS="$HIP_LIBS $4"
_SLV_HIP_TRY([AC_MSG_RESULT([yes]); slv_ranges=$1; HIP_FLAGS="$HIP_FLAGS -DSLVI_$1"],
             [AC_MSG_RESULT([no]); HIP_LIBS=$slv_libs],
             [#include <$2>
int popped = $3();])
])

# _SLV_HIP_TRY(IF-IT-WORKS, IF-NOT, [MORE-CODE])
# Compiles a kernel, and links it as a C program will.
AC_DEFUN([_SLV_HIP_TRY], [
cat >conftest.hip <<EOF
#include <hip/hip_runtime.h>
$3
__global__ void kernel() {}
int main() { kernel<<<1, 1>>>(); return hipGetLastError(); }
EOF
AS_IF([$SHELL "$srcdir/hip/compile" $HIPCC $HIP_FLAGS $HIPFLAGS -fPIC -c conftest.hip -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1 &&
       $CC $LDFLAGS conftest.o $HIP_LIBS -o conftest >&AS_MESSAGE_LOG_FD 2>&1], [$1], [$2])
rm -f conftest.hip conftest.o conftest
])
