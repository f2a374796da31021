import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import filled, numbered, owned_only

import selvage

SHAPE = (9, 5, 4)


def streamed(whole, velocities):
    axes = range(-velocities.shape[1], 0)
    return np.stack([np.roll(whole[:, q], c, axes) for q, c in enumerate(velocities)], axis=1)


def pull(part, f, velocities):
    moved = streamed(f, velocities)
    return moved[(..., *part.owned)]


def test_the_velocities_are_in_the_documented_order():
    assert selvage.velocities("D2Q5").tolist() == [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]
    assert {*map(tuple, selvage.velocities("D3Q27"))} == {*itertools.product((-1, 0, 1), repeat=3)}


@pytest.mark.parametrize("lattice", ["D3Q7", "D3Q19", [[0, 0, 0], [2, -1, 0], [0, 0, -2]]])
def test_pull(framework, lattice):
    velocities = selvage.velocities(lattice) if isinstance(lattice, str) else np.array(lattice)
    grid = selvage.Grid(SHAPE, periodic=True, ghost=abs(velocities).max(), comm=framework.context)
    whole = numbered(2, len(velocities), *SHAPE)
    f = framework.put(owned_only(grid, whole))
    grid.lattice(f, lattice).exchange(f)
    expected = streamed(whole, velocities)[(..., *grid.global_slices)]
    assert_array_equal(pull(grid, framework.get(f), velocities), expected)


def test_push_with_the_populations_innermost():
    grid, whole = selvage.Grid(SHAPE, periodic=True), numbered(1, 19, *SHAPE)
    velocities = selvage.velocities("D3Q19")
    f = np.moveaxis(np.empty((1, *grid.padded_shape, 19)), -1, 1)
    f[...] = streamed(owned_only(grid, whole), velocities)
    grid.lattice(f, "D3Q19", "push").exchange(f)
    assert_array_equal(f[(..., *grid.owned)], streamed(whole, velocities)[(..., *grid.global_slices)])


@pytest.mark.parametrize("order", "CF")
def test_sparse_streaming_in_place_without_ghosts(order):
    grid, velocities = selvage.Grid((9, 5), periodic=True), selvage.velocities("D2Q9")
    whole, fluid = numbered(9, 9, 5), np.random.default_rng(1).random((9, 5)) < 0.7
    own = fluid[grid.global_slices]
    site_of_cell = np.where(own, own.cumsum().reshape(own.shape) - 1, -1)
    f = np.array(whole[(..., *grid.global_slices)][:, own], order=order)
    expected = f.copy()
    grid.lattice(f, "D2Q9", "in_place", site_of_cell=site_of_cell).exchange(f)
    for cell, (q, c) in itertools.product(np.argwhere(own), enumerate(velocities)):
        source = tuple((cell - c + [part.start for part in grid.global_slices]) % grid.shape)
        if fluid[source] and not ((cell - c >= 0) & (cell - c < own.shape)).all():
            opposite = velocities.tolist().index((-c).tolist())
            expected[opposite, site_of_cell[tuple(cell)]] = whole[(q, *source)]
    assert_array_equal(f, expected)


def test_a_code_lists_its_own_sides():
    grid, velocities = selvage.Grid((9, 5), periodic=True), selvage.velocities("D2Q5")
    whole = numbered(2, 5, 9, 5)
    f = owned_only(grid, whole)
    cell = np.arange(f[0, 0].size).reshape(grid.padded_shape)
    lines = {(1, 0): cell[-2:, 1:-1], (-1, 0): cell[1::-1, 1:-1], (0, 1): cell[1:-1, -2:].T}
    lines[0, -1] = cell[1:-1, 1::-1].T
    sides = [selvage.Side(way, grid.neighbour(way), *pair) for way, pair in lines.items()]
    flat = f.reshape(2, 5, -1)
    selvage.lattice(flat, "D2Q5", sides, cell_strides=(grid.padded_shape[1], 1)).exchange(flat)
    assert_array_equal(pull(grid, f, velocities), streamed(whole, velocities)[(..., *grid.global_slices)])


def test_a_lattice_and_a_halo_combine_into_one_plan():
    grid, whole = selvage.Grid(SHAPE, periodic=True), numbered(1, 7, *SHAPE)
    f, density = owned_only(grid, whole), owned_only(grid, numbered(*SHAPE, dtype="f4"))
    selvage.combine(grid.lattice(f, "D3Q7"), grid.halo(density, stencil="box")).exchange(f, density)
    velocities = selvage.velocities("D3Q7")
    assert_array_equal(pull(grid, f, velocities), streamed(whole, velocities)[(..., *grid.global_slices)])
    assert_array_equal(density, filled(grid, numbered(*SHAPE)))
