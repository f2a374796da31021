"""The velocities of lattices."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from . import _arguments
from . import _prototypes as lib
from . import _structs as structs

Streaming = Literal["pull", "push", "in_place"]


def velocities(lattice: str) -> npt.NDArray[np.int64]:
    """Return the velocities of "D2Q5", "D2Q9", "D3Q7", "D3Q15", "D3Q19" or "D3Q27", one to a row."""
    found = lib.slv_lattice_velocities(_arguments.choice(lattice, "the lattice", structs.LATTICES))
    return np.array(found.c[: found.count * found.ndims], np.int64).reshape(found.count, found.ndims)


def lattice_spec(lattice: str | npt.ArrayLike, streaming: Streaming) -> Any:
    """Return an slv_lattice_spec, which has no layout yet."""
    rows = velocities(lattice) if isinstance(lattice, str) else _arguments.integers(lattice, "the velocities")
    if rows.ndim != 2:
        raise ValueError(f"the velocities must have the shape (count, axes), not {rows.shape}")
    return structs.LatticeSpec(
        velocities=structs.Velocities(
            count=rows.shape[0],
            ndims=rows.shape[1],
            c=_arguments.c_array(_arguments.integers32(rows, "the velocities")),
        ),
        streaming=_arguments.choice(streaming, "streaming", structs.STREAMINGS),
    )
