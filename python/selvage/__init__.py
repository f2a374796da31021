"""Selvage moves halos between GPUs over MPI, in NumPy, CuPy, PyTorch and Numba arrays.

    grid = selvage.Grid((64, 48, 32), periodic=True, ghost=1)
    c = np.zeros((3, *grid.padded_shape))
    halo = grid.halo(c, stencil="box")
    halo.exchange(c)

Every rank makes a call that is marked collective, in the same order. If it fails on one, it raises on all.
"""

from . import _native, _prototypes
from ._collectives import broadcast, dot, fold, reduce, reduce_array, reduce_integer, summarise
from ._context import Context, context_of
from ._domain import Box, Domain, balance
from ._errors import (
    ArgumentError,
    CorruptError,
    DeviceError,
    Error,
    FileError,
    LimitError,
    MismatchError,
    MPIError,
    OutOfMemoryError,
    PeerTimeoutError,
    StateError,
    UnsupportedError,
)
from ._fused import Fused, get_include
from ._grid import Grid, Regions
from ._lattices import velocities
from ._lists import Side, ghosts, lattice, lists
from ._owned_cells import OwnedCells
from ._particles import Coupling
from ._plan import Plan, combine
from ._walls import Wall

__version__: str = _native.VERSION
build_description: str = _prototypes.slv_build_description().decode()
"""How the C library was built, such as for which GPUs."""

__all__ = [
    "ArgumentError",
    "Box",
    "Context",
    "CorruptError",
    "Coupling",
    "DeviceError",
    "Domain",
    "Error",
    "FileError",
    "Fused",
    "Grid",
    "LimitError",
    "MPIError",
    "MismatchError",
    "OutOfMemoryError",
    "OwnedCells",
    "PeerTimeoutError",
    "Plan",
    "Regions",
    "Side",
    "StateError",
    "UnsupportedError",
    "Wall",
    "balance",
    "broadcast",
    "build_description",
    "combine",
    "context_of",
    "dot",
    "fold",
    "get_include",
    "ghosts",
    "lattice",
    "lists",
    "reduce",
    "reduce_array",
    "reduce_integer",
    "summarise",
    "velocities",
]
