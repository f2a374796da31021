"""Run it under mpirun, on 3 ranks or any other number."""

import numpy as np
import pytest
from maxwell_stefan import Chambers, plot, uphill

import selvage

CELLS, STEPS = 16, 40
DIFFUSIVITIES = np.array([[np.inf, 83.3, 68.0], [83.3, np.inf, 16.8], [68.0, 16.8, np.inf]])


def solve_for_fluxes(x, gradient):
    """Solve the full system on each face, with the last equation replaced by `sum of J = 0`."""
    friction = x[..., :, None] / DIFFUSIVITIES - np.eye(3) * (x @ (1 / DIFFUSIVITIES))[..., None]
    friction[..., 2, :] = 1
    return np.linalg.solve(friction, (gradient * [1, 1, 0])[..., None])[..., 0]


def serial_solution(time_step):
    """Take each inner face's flux from one cell and give it to the next, with no ghosts and species last."""
    spacing = 85.9 / CELLS
    x = np.empty((16, 8, 8, 3))
    x[:8], x[8:] = (0, 0.50086, 0.49914), (0.50121, 0.49879, 0)
    is_open = np.ones((15, 8, 8, 1))
    is_open[7] = 0
    is_open[7, 2:6, 2:6] = 1
    for _ in range(STEPS):
        change = np.zeros_like(x)
        for axis in range(3):
            cells, gain = np.moveaxis(x, axis, 0), np.moveaxis(change, axis, 0)
            flux = solve_for_fluxes((cells[1:] + cells[:-1]) / 2, np.diff(cells, axis=0) / spacing)
            flux *= is_open if axis == 0 else 1
            gain[:-1] -= flux
            gain[1:] += flux
        x += change * time_step / spacing
    return np.moveaxis(x, -1, 0)


def run(xp, comm=None):
    box = Chambers(CELLS, xp, comm)
    means = [box.mean_fractions()]
    for _ in range(STEPS):
        box.step()
        means.append(box.mean_fractions())
    owned = box.x[(..., *box.grid.owned)]
    return box, owned if xp is np else owned.get(), np.array(means)


@pytest.fixture(scope="module", params=["numpy", "cupy"])
def xp(request):
    if request.param == "cupy" and not selvage.context_of().device.is_gpu:
        pytest.skip("it needs a GPU")
    return pytest.importorskip(request.param)


@pytest.fixture(scope="module")
def result(xp):
    return run(xp)


def test_it_matches_an_independent_serial_solution(result):
    box, owned, _ = result
    expected = serial_solution(box.time_step)
    assert np.ptp(expected[1, 7]) > 0.01  # Nitrogen varies across the box, so all three axes matter.
    np.testing.assert_allclose(owned, expected[(..., *box.grid.global_slices)], rtol=0, atol=1e-13)


def test_each_species_is_conserved(result):
    _, owned, means = result
    np.testing.assert_allclose(means.mean(1) - [0.250605, 0.499825, 0.24957], 0, atol=1e-14)
    np.testing.assert_allclose(owned.sum(0), 1, rtol=0, atol=1e-13)


def test_all_ranks_together_give_the_bits_of_one(result, xp):
    box, owned, means = result
    _, whole, serial_means = run(xp, selvage.Context("serial"))
    np.testing.assert_array_equal(owned, whole[(..., *box.grid.global_slices)])
    np.testing.assert_array_equal(means, serial_means)


def test_nitrogen_flows_into_the_chamber_that_has_more(result):
    nitrogen = result[2][:, :, 1]
    assert nitrogen[-1, 1] > nitrogen[-2, 1] > 0.50086 > nitrogen[-2, 0] > nitrogen[-1, 0]
    assert uphill(result[2])[-1]
    assert not uphill(result[2])[0]


def test_the_plot_is_drawn(result, tmp_path):
    image = pytest.importorskip("matplotlib.image")
    plot(tmp_path / "nitrogen.png", np.arange(STEPS + 1.0), result[2])
    shaded = np.isclose(image.imread(tmp_path / "nitrogen.png")[..., :3], 0.88, atol=0.003).all(-1)
    assert shaded.mean() > 0.05
