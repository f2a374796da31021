# SLV_FORTRAN_COMPILER
# Makes MPI's wrapper the Fortran compiler, if there is one. It comes before LT_INIT.
AC_DEFUN([SLV_FORTRAN_COMPILER], [
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [do not build the Fortran module])])
AC_ARG_VAR([MPIFC], [MPI's Fortran compiler wrapper @<:@the mpifort beside MPICC@:>@])
slv_beside=$(command -v "${MPICC%% *}" | sed -n 's,mpicc\(@<:@^/@:>@*\)$,mpifort\1,p')
AS_IF([test -z "$MPIFC" && test -x "$slv_beside"], [MPIFC=$slv_beside])
FC=no
AS_IF([test "x$enable_fortran" != xno && test -n "$MPIFC"], [FC=$MPIFC])
AC_PROG_FC
])

# SLV_FORTRAN
# Sets the conditional HAVE_FORTRAN, FORTRAN_WARNINGS, and slv_fortran for the summary.
AC_DEFUN([SLV_FORTRAN], [
# Once libtool has probed a C++ compiler, it probes gfortran in the same way, and misreads its `-l gfortran`.
# The compiler adds its own libraries and objects when it links, so libtool needs to know none of them.
predeps_FC= postdeps_FC= predep_objects_FC= postdep_objects_FC= compiler_lib_search_path_FC=
AC_MSG_CHECKING([for Fortran 2018 with mpi_f08])
slv_fortran=no
AC_LANG_PUSH([Fortran])
AS_IF([test -n "$FC" && test "$FC" != no], [AC_LINK_IFELSE([
      use mpi_f08
      call MPI_Finalize()
      contains
      logical function f(x)
      real x(..)
      f = is_contiguous(x)
      end function
      end], [slv_fortran=$FC])])
AC_LANG_POP([Fortran])
AC_MSG_RESULT([$slv_fortran])
AS_IF([test "x$enable_fortran" = xyes && test "$slv_fortran" = no],
      [AC_MSG_ERROR([no Fortran 2018 compiler with mpi_f08 (see config.log): install gfortran, or set MPIFC])])
AS_IF([test "x$ac_cv_fc_compiler_gnu" = xyes], [FORTRAN_WARNINGS="-Wall $WERROR"])
AC_SUBST([FORTRAN_WARNINGS])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$slv_fortran" != no])
])
