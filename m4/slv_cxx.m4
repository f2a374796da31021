# _SLV_CXX_WRAPPER
# Makes MPI's wrapper the C++ compiler, if there is one that works.
AC_DEFUN([_SLV_CXX_WRAPPER], [
AC_ARG_VAR([MPICXX], [MPI's C++ compiler wrapper, for make check @<:@the mpicxx beside MPICC@:>@])
slv_beside=$(command -v "${MPICC%% *}" | sed -n 's,mpicc\(@<:@^/@:>@*\)$,mpicxx\1,p')
AS_IF([test -z "$MPICXX" && test -x "$slv_beside"], [MPICXX=$slv_beside])
CXX=no
AS_IF([test -n "$MPICXX" && $MPICXX --version >/dev/null 2>&1], [CXX=$MPICXX])
])

# SLV_CXX
# Looks for a C++17 compiler, which only the tests of <selvage.hpp> need, and sets the conditional HAVE_CXX.
# It comes before LT_INIT.
AC_DEFUN([SLV_CXX], [
AC_REQUIRE([_SLV_CXX_WRAPPER])
AC_REQUIRE([AC_PROG_CXX])
AC_MSG_CHECKING([for C++17 with MPI])
AC_LANG_PUSH([C++])
slv_saved_flags=$CXXFLAGS
CXXFLAGS="-std=c++17 $CXXFLAGS"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <mpi.h>
inline constexpr int version = MPI_VERSION;]])], [slv_cxx=$CXX], [slv_cxx=no])
CXXFLAGS=$slv_saved_flags
AC_LANG_POP([C++])
AC_MSG_RESULT([$slv_cxx])
AM_CONDITIONAL([HAVE_CXX], [test "$slv_cxx" != no])
])
