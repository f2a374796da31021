import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import numbered

import selvage


def test_lists_round_a_ring(framework, world):
    left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    x = framework.put(numbered(2, 6) + 100 * world.rank)
    sends = {right: [0, 1], (left, 7): np.array([2, 1], "u1"), None: [0]}
    recvs = {left: range(3, 5), (right, 7): [5, -1]}
    selvage.lists(x, sends, recvs, comm=framework.context).exchange(x)
    senders = np.array([world.rank] * 3 + [left, left, right])
    assert_array_equal(framework.get(x), numbered(2, 6)[:, [0, 1, 2, 0, 1, 2]] + 100 * senders)


def test_lists_into_another_array_and_back(world):
    x, y = np.array([1, 2, 3]) * (world.rank + 1), np.zeros(world.size, int)
    peers = range(world.size)
    plan = selvage.lists(x, {peer: [2] for peer in peers}, {peer: [peer] for peer in peers}, out=y)
    plan.exchange(x, out=y)
    assert y.tolist() == [3 * (peer + 1) for peer in peers]
    plan.reverse("sum").exchange(y, out=x)
    assert x[2] == 3 * (world.rank + 1) * (world.size + 1)
    with pytest.raises(TypeError, match="out="):
        plan.exchange(x)


@pytest.mark.parametrize("as_range", [True, False])
def test_ghosts_by_global_index(framework, world, as_range):
    whole = numbered(2, 5 * world.size, 3)
    owned = (
        range(5 * world.rank, 5 * world.rank + 5)
        if as_range
        else range(world.rank, whole.shape[1], world.size)
    )
    needed = np.random.default_rng(world.rank).integers(whole.shape[1], size=7)
    x = framework.put(np.ascontiguousarray(np.concatenate([whole[:, owned], np.zeros((2, 7, 3))], axis=1)))
    selvage.ghosts(x, owned, needed, block=3, comm=framework.context).exchange(x)
    assert_array_equal(framework.get(x), whole[:, [*owned, *needed]])


def test_ghosts_apart_where_a_rank_needs_nothing(world):
    x, needed = np.array([10.0 + world.rank]), list(range(world.rank))
    out = np.zeros(len(needed))
    selvage.ghosts(x, [world.rank], needed, out=out).exchange(x, out=out)
    assert out.tolist() == [10 + index for index in needed]
