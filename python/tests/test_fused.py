"""One kernel source runs as a C function on NumPy's arrays, and as a raw kernel on CuPy's."""

import ctypes
import os
import shlex
import subprocess

import frameworks
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference import filled, numbered, owned_only
from test_lattices import streamed

import selvage

SHAPE, STEPS = (9, 6, 5), 4
SOURCE = """
#include <selvage/fused_kernel.h>

#ifdef __CUDACC__
#define KERNEL(name, type) \\
    extern "C" __global__ void name(const double *f, double *g, type plan, long long *table)
#define PLAN (&plan)
#else
#define KERNEL(name, type) void name(const double *f, double *g, const type *plan, long long *table)
#define PLAN plan
#endif

#define EACH_CELL \\
    const int *n = PLAN->owned, sy = n[2] + 2, sx = sy * (n[1] + 2), size = sx * (n[0] + 2); \\
    for (int x = 0; x < n[0]; x++) for (int y = 0; y < n[1]; y++) for (int z = 0; z < n[2]; z++)

KERNEL(stencil, slv_fused_view)
{
    EACH_CELL for (int s = 0; s < 2; s++) {
        const slv_fused_cell cell = slv_fused_cell_at(PLAN, x, y, z);
        const int i = s * size + (x + 1) * sx + (y + 1) * sy + z + 1;
        g[i] = slv_fused_halo_load_f64(&cell, s, 0, -1, 1, 0, &f[i - sx + sy]) +
               slv_fused_halo_load_f64(&cell, s, 0, 0, 0, 1, &f[i + 1]);
        slv_fused_halo_store_f64(&cell, s, 0, g[i]);
    }
}

KERNEL(stream, slv_fused_view)
{
    EACH_CELL for (int s = 0; s < 2; s++) for (int q = 0; q < 19; q++) {
        const slv_fused_cell cell = slv_fused_cell_at(PLAN, x, y, z);
        const int i = (s * 19 + q) * size + (x + 1) * sx + (y + 1) * sy + z + 1;
        const int cx = table[3 * q], cy = table[3 * q + 1], cz = table[3 * q + 2];
        g[i] = slv_fused_lattice_load_f64(&cell, s, q, cx, cy, cz, &f[i - cx * sx - cy * sy - cz]);
        slv_fused_lattice_store_f64(&cell, s, q, cx, cy, cz, g[i]);
    }
}

KERNEL(shift, slv_fused_list)
{
    for (int i = 0; i < 3; i++)
        slv_fused_list_store_f64(PLAN, 0, g, table[i], slv_fused_list_load_f64(PLAN, 0, f, table[i + 1]));
}
"""


@pytest.fixture(scope="module", params=["numpy", "cupy"])
def framework(request, tmp_path_factory):
    framework, include = frameworks.load(request.param), f"-I{selvage.get_include()}"
    if request.param == "cupy":
        module = pytest.importorskip("cupy").RawModule(code=SOURCE, options=(include,))
        framework.launch = lambda name, *arguments: module.get_function(name)((1,), (1,), arguments)
    else:
        folder = tmp_path_factory.mktemp("kernels")
        (folder / "kernels.c").write_text(SOURCE)
        compiler = shlex.split(os.environ.get("MPICC", "mpicc"))
        subprocess.run([*compiler, include, "-shared", "-fPIC", "kernels.c"], cwd=folder, check=True)
        library = ctypes.CDLL(folder / "a.out")
        framework.launch = lambda name, *arguments: library[name](*(each.ctypes for each in arguments))
    return framework


def run(framework, kernel, plan, f, struct, table):
    fused, g, table = selvage.Fused(plan), f.copy(), framework.put(table)
    fused.begin(f)
    for step in range(STEPS):
        framework.launch(kernel, f, g, struct, table)
        if step % 2:
            fused.advance()
        else:
            fused.send()
            fused.wait()
        f, g = g, f
    fused.end(f)
    plan.close()
    return framework.get(f)


def test_a_halo(framework):
    grid, whole = selvage.Grid(SHAPE, periodic=True), numbered(2, *SHAPE)
    f = framework.put(owned_only(grid, whole))
    halo = grid.halo(f, stencil="box")
    result = run(framework, "stencil", halo, f, selvage.Fused(halo).view(), np.zeros(1, int))
    for _ in range(STEPS):
        whole = np.roll(whole, (1, -1), (1, 2)) + np.roll(whole, -1, 3)
    assert_array_equal(result, filled(grid, whole))


def test_a_lattice(framework):
    grid, whole = selvage.Grid(SHAPE, periodic=True), numbered(2, 19, *SHAPE)
    f, velocities = framework.put(owned_only(grid, whole)), selvage.velocities("D3Q19")
    plan = grid.lattice(f, "D3Q19")
    result = run(framework, "stream", plan, f, selvage.Fused(plan).view(), velocities)
    expected = streamed(whole, STEPS * velocities)
    assert_array_equal(result[(..., *grid.owned)], expected[(..., *grid.global_slices)])


def test_a_table(framework, world):
    cells = (3 * world.rank + np.arange(4)) % (3 * world.size)
    f = framework.put(np.array([*cells[:3], -1.0]))
    plan = selvage.ghosts(f, cells[:3], cells[3:])
    fused = selvage.Fused(plan)
    result = run(framework, "shift", plan, f, fused.list(), fused.translate(range(4)))
    assert_array_equal(result, (cells + STEPS) % (3 * world.size))


def test_calls_out_of_order():
    grid = selvage.Grid(SHAPE, periodic=True)
    c = np.zeros(grid.padded_shape)
    fused = selvage.Fused(grid.halo(c))
    with pytest.raises(selvage.StateError, match="begin"):
        fused.advance()
    fused.begin(c)
    for call in (lambda: fused.plan.exchange(c), fused.plan.wait, fused.plan.close, fused.wait):
        with pytest.raises(selvage.StateError):
            call()
    fused.end(c)
    fused.plan.close()
