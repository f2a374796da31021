"""Builds the Python package, and with it the C library, unless SELVAGE_PREFIX names an installed one."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist
from setuptools.errors import ExecError

TOP = Path(__file__).resolve().parent
VERSION = re.search(r"AC_INIT\(\[Selvage\], \[(.*?)\]", (TOP / "configure.ac").read_text())[1]
MPICC = os.environ.get("MPICC", "mpicc")


def run(*command, cwd=TOP):
    """Run a step of the build, whose own output then explains a failure."""
    try:
        subprocess.run(command, cwd=cwd, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise ExecError(f"{error}. docs/python.md lists what the build needs.") from error


def make_configure():
    """Generate the configure script, which a git checkout lacks."""
    if not (TOP / "configure").exists():
        run("autoreconf", "--install")


def build_library(folder):
    """Build libselvage, and copy it into the folder under the name that the loader looks for."""
    make_configure()
    options = shlex.split(os.environ.get("SELVAGE_CONFIGURE", ""))
    with tempfile.TemporaryDirectory() as build:
        only_c = ["--disable-static", "--disable-fortran", "--without-petsc"]
        run(TOP / "configure", "--quiet", f"MPICC={MPICC}", *only_c, *options, cwd=build)
        run("make", "-s", f"-j{len(os.sched_getaffinity(0))}", "libselvage.la", cwd=build)
        soname = re.search(r"dlname='(.*)'", Path(build, "libselvage.la").read_text())[1]
        return shutil.copy(Path(build, ".libs", soname), folder / soname)


class BuildExtension(build_ext):
    """Compiles the extension with MPI's compiler, and links it to libselvage."""

    def build_extension(self, extension):
        """Link to the installed library, or to a new one that goes into the package."""
        folder = Path(self.get_ext_fullpath(extension.name)).parent
        folder.mkdir(parents=True, exist_ok=True)
        for earlier in folder.glob("libselvage.so*"):
            earlier.unlink()
        shutil.copytree(TOP / "include" / "selvage", folder / "include" / "selvage", dirs_exist_ok=True)
        if os.environ.get("SELVAGE_PREFIX"):
            prefix = Path(os.environ["SELVAGE_PREFIX"]).resolve()
            library = next(prefix.glob("lib*/libselvage.so"), None)
            if library is None:
                raise ExecError(f"SELVAGE_PREFIX is {prefix}, which has no lib/libselvage.so")
            if f"Version: {VERSION}\n" not in (library.parent / "pkgconfig" / "selvage.pc").read_text():
                raise ExecError(f"the library in {prefix} is not of this package's version, {VERSION}")
            extension.runtime_library_dirs = [str(library.parent)]
        else:
            library = build_library(folder)
            extension.runtime_library_dirs = ["$ORIGIN"]
        extension.extra_objects = [str(library)]
        mpicc = shlex.split(MPICC)
        self.compiler.set_executables(compiler_so=[*mpicc, "-O2", "-fPIC"], linker_so=[*mpicc, "-shared"])
        self.force = True
        super().build_extension(extension)

    def copy_extensions_to_source(self):
        """Give an editable installation the library and the headers too."""
        super().copy_extensions_to_source()
        built, source = Path(self.build_lib, "selvage"), TOP / "python" / "selvage"
        shutil.copytree(built / "include", source / "include", dirs_exist_ok=True)
        for library in built.glob("libselvage.so*"):
            shutil.copy(library, source)


class SourceDistribution(sdist):
    """Includes configure, so that installing needs no Autotools."""

    def run(self):
        """Generate configure before the files are listed."""
        make_configure()
        super().run()


setup(
    version=VERSION,
    ext_modules=[Extension("selvage._native", ["python/selvage/_native.c"], include_dirs=["include"])],
    cmdclass={"build_ext": BuildExtension, "sdist": SourceDistribution},
    options={"build": {"build_base": "build-python"}},  # ./build is the C library's.
)
