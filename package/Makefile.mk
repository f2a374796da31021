EXTRA_DIST += package/SelvageConfig.cmake.in package/SelvageConfigVersion.cmake.in \
    package/spack/repo.yaml package/spack/packages/selvage/package.py

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = selvage.pc

cmakedir = $(libdir)/cmake/Selvage
cmake_DATA = SelvageConfig.cmake SelvageConfigVersion.cmake
CLEANFILES += $(cmake_DATA)

# Only make knows the folders in full.
FILL_IN = sed -e 's|@libdir[@]|$(libdir)|g' -e 's|@includedir[@]|$(includedir)|g' \
    -e 's|@VERSION[@]|$(VERSION)|g' -e 's|@PRIVATE_LIBS[@]|$(HIP_LIBS) $(OPENMP_CFLAGS) $(LIBS)|g' \
    -e 's|@MPI_CFLAGS[@]|$(MPI_CFLAGS)|g' -e 's|@MPI_LIBS[@]|$(MPI_LIBS)|g'

SelvageConfig.cmake: package/SelvageConfig.cmake.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/package/SelvageConfig.cmake.in >$@

SelvageConfigVersion.cmake: package/SelvageConfigVersion.cmake.in Makefile
	$(AM_V_GEN)$(FILL_IN) $(srcdir)/package/SelvageConfigVersion.cmake.in >$@
