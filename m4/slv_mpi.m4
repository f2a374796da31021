# SLV_MPI_COMPILER
# Makes MPI's wrapper the C compiler.
AC_DEFUN([SLV_MPI_COMPILER], [
AC_ARG_VAR([MPICC], [MPI's C compiler wrapper @<:@mpicc@:>@])
AC_CHECK_PROGS([MPICC], [mpicc])
AS_IF([test -z "$MPICC"],
      [AC_MSG_ERROR([no mpicc found: install libopenmpi-dev and openmpi-bin (Debian, Ubuntu), load an MPI module, or set MPICC])])
CC=$MPICC
AC_PROG_CC
])

# SLV_MPI_FLAGS
# Checks that MPI links, and asks the wrapper for its flags, which selvage.pc passes on to other compilers.
AC_DEFUN([SLV_MPI_FLAGS], [
AC_MSG_CHECKING([whether $CC links MPI-3 programs])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[MPI_Request r; MPI_Ibarrier(MPI_COMM_WORLD, &r);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([$CC cannot link an MPI-3 program: install libopenmpi-dev (Debian, Ubuntu) or set MPICC])])
# GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
#if !defined(MPICH) || !defined(__GNUC__) || defined(__clang__)
#error
#endif]])], [NO_MPI_WARNINGS=-Wno-stringop-overflow])
AC_SUBST([NO_MPI_WARNINGS])
for slv_word in $($CC -show 2>/dev/null); do
    AS_CASE([$slv_word],
        [-I*], [MPI_CFLAGS="$MPI_CFLAGS $slv_word"],
        [-L*|-l*|-Wl,*], [MPI_LIBS="$MPI_LIBS $slv_word"])
done
AC_SUBST([MPI_CFLAGS])
AC_SUBST([MPI_LIBS])
])
