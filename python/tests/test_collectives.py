import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import numbered

import selvage


def test_single_numbers(world):
    assert selvage.reduce(0 if world.rank else 0.5) == 0.5
    assert selvage.reduce(world.rank, "max") == world.size - 1
    assert math.isnan(selvage.reduce(math.nan if world.rank == 0 else 1, "min"))
    assert selvage.reduce_integer(2**60 + world.rank + 1, "min") == 2**60 + 1
    summary = selvage.summarise(-world.rank)
    assert (summary.min_rank, summary.max, summary.mean) == (world.size - 1, 0, (1 - world.size) / 2)


def test_arrays(framework, world):
    comm, total = framework.context, sum(range(1, world.size + 1))
    x, y = framework.put(numbered(2, 3) * (world.rank + 1)), framework.put(np.zeros((2, 3)))
    assert selvage.fold(x, comm=comm) == 21 * total
    selvage.reduce_array(x, "max", out=y, comm=comm)
    assert_array_equal(framework.get(y), numbered(2, 3) * world.size)
    assert selvage.dot(x, y, comm=comm) == 91 * total * world.size
    selvage.broadcast(x, comm=comm)
    selvage.reduce_array(x, comm=comm)
    assert_array_equal(framework.get(x), numbered(2, 3) * world.size)


def test_a_reproducible_sum_loses_nothing_to_cancellation(world):
    terms = np.array([1e18, 1.0, -1e18, 0.5])
    assert selvage.fold(terms[world.rank :: world.size].copy(), "reproducible_sum") == 1.5


def test_a_view_with_gaps_is_refused_on_every_rank(world):
    with pytest.raises(ValueError, match=r"rank 0: .*contiguous"):
        selvage.fold(np.zeros(8)[:: 1 if world.rank else 2])
