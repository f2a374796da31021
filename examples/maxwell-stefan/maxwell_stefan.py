#!/usr/bin/env python3
"""Duncan and Toor's experiment in three dimensions, in which nitrogen diffuses against its own gradient.

A closed box has two chambers, joined by a square opening. One starts with nitrogen and carbon dioxide, and
the other with nitrogen and hydrogen. At constant pressure and temperature, the mole fractions x and the
fluxes J obey the Maxwell-Stefan equations

    dx_i/dt = -div J_i,    grad x_i = sum over j of (x_i J_j - x_j J_i) / D_ij,    sum over i of J_i = 0.

The carbon dioxide drags nitrogen along with it, into the chamber that already has more.

    mpirun -n 2 python3 maxwell_stefan.py --plot nitrogen.png
"""

from __future__ import annotations

import argparse
import importlib
import math
from typing import Any

import numpy as np

import selvage

Array = Any  # From NumPy or CuPy.

SPECIES = ("H2", "N2", "CO2")
NITROGEN = 1
D12, D13, D23 = 83.3, 68.0, 16.8  # mm²/s
LEFT, RIGHT = (0.0, 0.50086, 0.49914), (0.50121, 0.49879, 0.0)  # The chambers' mole fractions at the start.
LENGTH = 85.9  # mm. The box is half as wide and half as high, and the opening half as wide and high again.


def fluxes(x: Array, gradient: Array) -> tuple[Array, Array, Array]:
    """Solve the Maxwell-Stefan equations on each face. With J3 = -J1 - J2 they are `-gradient = B J`."""
    b11 = x[1] / D12 + (x[0] + x[2]) / D13
    b12 = x[0] * (1 / D13 - 1 / D12)
    b21 = x[1] * (1 / D23 - 1 / D12)
    b22 = x[0] / D12 + (x[1] + x[2]) / D23
    determinant = b11 * b22 - b12 * b21
    j1 = (b12 * gradient[1] - b22 * gradient[0]) / determinant
    j2 = (b21 * gradient[0] - b11 * gradient[1]) / determinant
    return j1, j2, -j1 - j2


def along(axis: int, part: slice, elsewhere: slice = slice(None)) -> tuple[Any, ...]:
    """Return an index that takes one part along an axis, and another along the other two."""
    return (..., *(part if each == axis else elsewhere for each in range(3)))


class Chambers:
    """The box, as finite volumes that step forward in time with Euler's method."""

    def __init__(self, cells: int, xp: Any = np, comm: Any = None) -> None:
        self.xp = xp
        self.grid = grid = selvage.Grid((cells, cells // 2, cells // 2), comm=comm)
        self.spacing = LENGTH / cells
        self.time_step = 0.15 * self.spacing**2 / D12  # Stable up to 1/6.

        # Global coordinates of the cells, and of the faces below them along the box.
        i, j, k = (xp.arange(part.start, part.stop) for part in grid.global_slices)
        faces = xp.arange(grid.global_slices[0].start, grid.global_slices[0].stop + 1)
        in_opening = [abs(2 * across + 1 - cells // 2) < cells // 4 for across in (j, k)]
        self.open_faces = (faces != cells // 2)[:, None, None] | (in_opening[0][:, None] & in_opening[1])

        self.is_left = xp.zeros(grid.padded_shape)
        self.is_left[grid.owned] = (i < cells // 2)[:, None, None]
        self.x = xp.stack([xp.where(self.is_left == 1, *pair) for pair in zip(LEFT, RIGHT, strict=True)])
        self.halo = grid.halo(self.x, walls="mirror")
        self.cells = grid.owned_cells(self.x)

    def step(self) -> None:
        """Advance by one time step."""
        self.halo.exchange(self.x)
        outflow = 0
        for axis in range(3):
            below = self.x[along(axis, slice(None, -1), slice(1, -1))]
            above = self.x[along(axis, slice(1, None), slice(1, -1))]
            flux = self.xp.stack(fluxes((below + above) / 2, (above - below) / self.spacing))
            if axis == 0:
                flux *= self.open_faces
            outflow += flux[along(axis, slice(1, None))] - flux[along(axis, slice(None, -1))]
        self.x[(..., *self.grid.owned)] -= self.time_step / self.spacing * outflow

    def mean_fractions(self) -> Array:
        """Return each species' mean mole fraction in the left chamber and in the right one."""
        left = self.cells.dot(self.x, self.is_left, reproducible=True)
        right = self.cells.dot(self.x, 1 - self.is_left, reproducible=True)
        return np.array([left, right]) / (math.prod(self.grid.shape) / 2)


def uphill(means: Array) -> Array:
    """Say, for each interval between samples, whether nitrogen flowed into the chamber that had more."""
    excess = means[:, 1, NITROGEN] - means[:, 0, NITROGEN]
    return excess[:-1] * np.diff(excess) > 0


def plot(path: str, times: Array, means: Array) -> None:
    """Draw each species' mole fraction in both chambers over time."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = figure.subplots(1, len(SPECIES))
    for species, panel in enumerate(panels):
        panel.plot(times, means[:, 0, species], label="left chamber")
        panel.plot(times, means[:, 1, species], label="right chamber", linestyle="--")
        panel.set(title=SPECIES[species], xlabel="time (s)", ylabel="mean mole fraction")
    climbs = uphill(means)
    if climbs.any():
        span = times[:-1][climbs][0], times[1:][climbs][-1]
        panels[NITROGEN].axvspan(*span, color="0.88", label="against its gradient")
    panels[NITROGEN].legend()
    figure.savefig(path, dpi=120)


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cells", type=int, default=24, help="along the box: a multiple of 8 (default 24)")
    parser.add_argument("--seconds", type=float, default=120, help="the time to simulate (default 120)")
    parser.add_argument("--cupy", action="store_true", help="compute on the GPU, and not with NumPy")
    parser.add_argument("--plot", metavar="FILE", help="draw the chambers' mole fractions over time")
    parser.add_argument("--save", metavar="FILE", help="write the final mole fractions as a .npy file")
    arguments = parser.parse_args()
    if arguments.cells < 8 or arguments.cells % 8:
        parser.error(f"--cells must be a positive multiple of 8, not {arguments.cells}")
    if not 0 < arguments.seconds < math.inf:
        parser.error(f"--seconds must be a positive number, not {arguments.seconds}")
    return arguments


def main() -> None:
    """Run the experiment, and report on it from rank 0."""
    arguments = parse_arguments()
    box = Chambers(arguments.cells, importlib.import_module("cupy" if arguments.cupy else "numpy"))
    steps = math.ceil(arguments.seconds / box.time_step)
    samples = {0.0: box.mean_fractions()}
    for step in range(1, steps + 1):
        box.step()
        if step % math.ceil(steps / 200) == 0 or step == steps:
            samples[step * box.time_step] = box.mean_fractions()
    if arguments.save:
        box.cells.save(arguments.save, box.x)
    if box.grid.context.rank > 0:
        return

    times, means = np.array(list(samples)), np.array(list(samples.values()))
    print(f"{steps} steps of {box.time_step:.4g} s on {box.grid.shape} cells")
    for name, (left, right), drift in zip(SPECIES, means[-1].T, (means[-1] - means[0]).mean(0), strict=True):
        print(f"{name:>3}: left {left:.6f}, right {right:.6f}, change in the total {drift:.1e}")
    print(f"N2 diffused against its gradient for {np.diff(times)[uphill(means)].sum():.1f} s")
    if arguments.plot:
        plot(arguments.plot, times, means)


if __name__ == "__main__":
    main()
