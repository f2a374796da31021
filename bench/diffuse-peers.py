#!/usr/bin/env python3
"""Solves selvage-diffuse's steady state along x with another solver, and times it.

    diffuse-peers.py pyamg|scipy|cupy RAW SIDE RTOL

RAW is a cube of bytes, with any value but 0 for pore. The peer gets the same help as selvage-diffuse gives
itself: only the pores that join both ends, a straight profile to start from, and the flux from the energy.
"""

import sys
import time
from importlib import import_module
from typing import Any


def build_system(xp: Any, scipy: str, pore: Any) -> tuple[Any, Any, Any]:
    """Returns the matrix, the right-hand side and the first guess."""
    side = pore.shape[0]
    labels, _ = import_module(f"{scipy}.ndimage").label(pore)
    spanning = xp.intersect1d(labels[:, :, 0], labels[:, :, -1])
    kept = xp.zeros(int(labels.max()) + 1, dtype=bool)
    kept[spanning[spanning > 0]] = True
    pore = kept[labels]
    number = (xp.cumsum(pore, dtype=xp.int32) - 1).reshape(pore.shape)
    x = xp.nonzero(pore)[2]
    lows, highs = [], []
    for axis in range(3):
        along, numbers = pore.swapaxes(0, axis), number.swapaxes(0, axis)
        linked = along[:-1] & along[1:]
        lows.append(numbers[:-1][linked])
        highs.append(numbers[1:][linked])
    rows, columns = xp.concatenate(lows + highs), xp.concatenate(highs + lows)
    inlet = 2.0 * (x == 0)
    diagonal = xp.bincount(rows, minlength=x.size) + inlet + 2.0 * (x == side - 1)
    nodes = xp.arange(x.size, dtype=xp.int32)
    values = xp.concatenate([-xp.ones(rows.size), diagonal])
    places = (xp.concatenate([rows, nodes]), xp.concatenate([columns, nodes]))
    matrix = import_module(f"{scipy}.sparse").coo_matrix((values, places)).tocsr()
    return matrix, inlet, 1 - (x + 0.5) / side


def main() -> None:
    """Solves the system that the command line names, and prints the answer and the times."""
    peer, path, side, rtol = sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
    xp, scipy = (
        import_module("cupy" if peer == "cupy" else "numpy"),
        "cupyx.scipy" if peer == "cupy" else "scipy",
    )
    start = time.perf_counter()
    matrix, inlet, guess = build_system(
        xp, scipy, xp.fromfile(path, dtype=xp.uint8).reshape((side,) * 3) != 0
    )
    built = time.perf_counter()
    if peer == "pyamg":
        preconditioner = import_module("pyamg").ruge_stuben_solver(matrix).aspreconditioner()
    else:
        preconditioner = import_module(f"{scipy}.sparse").diags(1 / matrix.diagonal())
    steps: list[None] = []
    solution, _ = import_module(f"{scipy}.sparse.linalg").cg(
        matrix, inlet, guess, rtol=rtol, M=preconditioner, callback=lambda _: steps.append(None)
    )
    energy = float(solution @ (matrix @ solution - 2 * inlet) + inlet.sum())
    print(f"formation factor: {side / energy:.9f}, steps: {len(steps)}")
    print(f"seconds: {built - start:.2f} to build the matrix, {time.perf_counter() - built:.2f} to solve")


if __name__ == "__main__":
    main()
