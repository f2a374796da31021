"""Finds the C handles of communicators, and starts MPI if nobody has."""

import atexit
import sys
from typing import Any

from . import _errors, _native
from . import _prototypes as lib
from . import _structs as structs
from ._errors import create


def _stop_mpi(runtime: int) -> None:
    # Finalising waits for all ranks. A rank that dies of an exception just exits, so mpirun ends the job.
    if not hasattr(sys, "last_value") or hasattr(sys, "ps1"):
        lib.slv_runtime_stop(runtime)


def communicator_handle(comm: Any) -> int:
    """Return the C handle of an mpi4py communicator."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise TypeError(f"comm must be a selvage.Context, an mpi4py communicator or None, not {comm!r}")
    if mpi.Is_finalized() or not mpi.Is_initialized():
        raise _errors.StateError("MPI is not running: it has been finalised, or mpi4py has not started it")
    if mpi._sizeof(comm) != _native.COMM_BYTES or not lib.slv_mpi_is_running():
        raise _errors.UnsupportedError(
            f"mpi4py uses {mpi.get_vendor()[0]}, and Selvage was built with another MPI library: "
            "install both with the same MPICC"
        )
    return structs.Comm.from_address(mpi._addressof(comm)).value or 0


def world_handle() -> int:
    """Return the C handle of MPI_COMM_WORLD, once MPI is running."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is not None and mpi.Is_initialized():
        return communicator_handle(mpi.COMM_WORLD)
    if not lib.slv_mpi_is_running():
        atexit.register(_stop_mpi, create(lib.slv_runtime_start, None, None, _native.THREAD_MULTIPLE))
    return _native.COMM_WORLD
