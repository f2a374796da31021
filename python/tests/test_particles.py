import numpy as np
import pytest
from frameworks import StrictArray
from numpy.testing import assert_array_equal

import selvage


def particles_of(rank):
    """Rank 1 has none. Positions are multiples of 1/8, so folding them is exact."""
    random, count = np.random.default_rng(rank), 0 if rank == 1 else 40
    return {"x": random.integers(-40, 40, (count, 2)) / 8, "id": 100 * rank + np.arange(count, dtype="i4")}


def all_particles(world, name):
    return np.concatenate([particles_of(rank)[name] for rank in range(world.size)])


def test_particles_go_to_their_cells_and_results_come_back(world):
    grid, mine = selvage.Grid((8, 6), periodic=True), particles_of(world.rank)
    force = np.ones(len(mine["x"]))
    coupling = selvage.Coupling(mine | {"force": force}, position="x", grid=grid, origin=-1, length=(4, 3))
    held = coupling.gather(mine)

    folded = (all_particles(world, "x") + 1) % (4, 3) - 1
    low, high = np.array([(cells.start, cells.stop) for cells in grid.global_slices]).T
    is_here = ((low <= 2 * (folded + 1)) & (2 * (folded + 1) < high)).all(axis=1)
    assert_array_equal(held["x"], folded[is_here])
    assert_array_equal(held["id"], all_particles(world, "id")[is_here])

    coupling.scatter({"force": held["id"] / 2}, out={"force": force}, add=True)
    assert_array_equal(force, 1 + mine["id"] / 2)
    coupling.scatter({"force": held["id"] / 4}, out={"force": force})
    assert_array_equal(force, mine["id"] / 4)


def test_without_a_grid_the_root_holds_all(world):
    mine = particles_of(world.rank)
    held = selvage.Coupling(mine, root=world.size - 1).gather({"id": mine["id"]})
    assert_array_equal(held["id"], all_particles(world, "id") if world.rank == world.size - 1 else [])


@pytest.mark.parametrize(
    ("spoil", "kind", "message"),
    [
        (lambda x: x.astype("f4"), TypeError, "float32, where float64"),
        (lambda x: x[:, 0].copy(), ValueError, r"a particle's is \(2,\)"),
        (lambda x: x[1:], ValueError, "different numbers"),
        (np.asfortranarray, ValueError, "contiguous"),
        (lambda x: x * np.nan, ValueError, "position"),
    ],
)
def test_one_ranks_bad_gather_fails_on_all(world, spoil, kind, message):
    mine = particles_of(world.rank)
    coupling = selvage.Coupling(mine, position="x")
    with pytest.raises(kind, match=message):
        coupling.gather(mine if world.rank else mine | {"x": spoil(mine["x"])})


def test_a_scatter_needs_a_gather_and_a_value_for_each_held_particle(world):
    mine = {"id": particles_of(world.rank)["id"]}
    coupling = selvage.Coupling(mine)
    with pytest.raises(selvage.StateError, match="gather"):
        coupling.scatter(mine, out=mine)
    held = coupling.gather(mine)
    with pytest.raises(ValueError, match="the rank holds"):
        coupling.scatter({"id": held["id"][1:]}, out=mine)


def test_a_gpus_array_is_refused():
    with pytest.raises(ValueError, match="only host arrays"):
        selvage.Coupling({"x": StrictArray(np.zeros(3))})
