import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import UNSET, numbered, owned_only, with_ghosts
from test_lattices import pull, streamed

import selvage

L_SHAPE = [((0, 0), (4, 3)), ((4, 0), (6, 3)), ((0, 3), (2, 8)), ((2, 3), (4, 8))]


def on_the_l(whole):
    whole[..., 4:, 3:] = UNSET
    return whole


@pytest.mark.parametrize("owners", [None, [0, 0, 0, 0]])
def test_a_halo_between_separate_arrays(framework, owners):
    domain = selvage.Domain(L_SHAPE, owners, periodic=(False, True), comm=framework.context)
    whole = on_the_l(numbered(2, 6, 8))
    c = [framework.put(owned_only(box, whole)) for box in domain.boxes]
    domain.halo(c, stencil="box").exchange(c)
    totals = domain.owned_cells(c).sum(c)
    for box, array in zip(domain.boxes, c, strict=True):
        assert_array_equal(framework.get(array), with_ghosts(box, whole, (1, 1), (False, True)))
    assert_array_equal(totals, np.maximum(whole, 0).sum((1, 2)))


def test_a_halo_within_one_array():
    domain, whole = selvage.Domain(L_SHAPE, shape=(7, 8), ghost=2), on_the_l(numbered(3, 6, 8))
    c = np.empty((3, domain.padded_size))
    for box, view in zip(domain.boxes, domain.split(c), strict=True):
        view[...] = owned_only(box, whole)
    domain.halo(c, stencil="box").exchange(c)
    for box, view in zip(domain.boxes, domain.split(c), strict=True):
        assert_array_equal(view, with_ghosts(box, whole, (2, 2), (False, False)))


@pytest.mark.parametrize("as_list", [False, True])
def test_a_lattice(as_list):
    domain, whole = selvage.Domain([*L_SHAPE, ((4, 3), (6, 8))], periodic=True), numbered(2, 9, 6, 8)
    f, velocities = np.empty((2, 9 * domain.padded_size)), selvage.velocities("D2Q9")
    views = domain.split(f, 9)
    for box, view in zip(domain.boxes, views, strict=True):
        view[...] = owned_only(box, whole)
    arrays = views if as_list else f
    domain.lattice(arrays, "D2Q9").exchange(arrays)
    for box, view in zip(domain.boxes, views, strict=True):
        assert_array_equal(
            pull(box, view, velocities), streamed(whole, velocities)[(..., *box.global_slices)]
        )


def test_a_domain_is_redistributed_to_a_grid():
    domain, grid, whole = selvage.Domain(L_SHAPE), selvage.Grid((6, 8)), on_the_l(numbered(6, 8))
    c, out = [owned_only(box, whole) for box in domain.boxes], np.full(grid.padded_shape, float(UNSET))
    domain.owned_cells(c).redistribute(grid.owned_cells(out)).exchange(c, out=out)
    assert_array_equal(out, owned_only(grid, whole))


def test_balance_follows_the_weights():
    owners = selvage.balance([((i,), (i + 1,)) for i in range(4)], 2, weights=[3, 1, 1, 1])
    assert owners[0] != owners[1] == owners[2] == owners[3]


def test_overlapping_boxes_are_refused():
    with pytest.raises(selvage.ArgumentError, match="overlap"):
        selvage.Domain([*L_SHAPE, ((3, 7), (5, 9))])
