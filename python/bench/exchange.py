"""Times the Python package.

On one rank, it times what a call adds to C's, against a loop in C over the same plan and array. On several,
which need a GPU, it times an exchange of 8 species of 64³ cells a rank, beside one in CuPy and mpi4py.
"""

import ctypes
import functools
import importlib
import importlib.util
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from mpi4py import MPI

import selvage
from selvage import _native
from selvage import _prototypes as lib
from selvage._groups import subsets_of

WORLD = MPI.COMM_WORLD
ROUNDS = 15
SPECIES, CELLS = 8, 64
C_LOOPS = """
typedef int start_function(void *, void *, void *, void *), wait_function(void *);
int loop(start_function *start, wait_function *wait, void *plan, void *sources, void *stream, int count)
{
    int failed = 0;
    while (count-- > 0 && !failed)
        failed = start(plan, sources, 0, stream) || (wait && wait(plan));
    return failed;
}

typedef int subset_function(void *, void *, void *, void *, void *);
int subset_loop(subset_function *start, wait_function *wait, wait_function *synchronise, void *subsets,
                void *plan, void *sources, void *stream, int count)
{
    int failed = 0;
    while (count-- > 0 && !failed)
        failed = start(plan, sources, 0, subsets, stream) || wait(plan) || synchronise(stream);
    return failed;
}
"""


def report(line):
    """Print from one rank."""
    if WORLD.rank == 0:
        print(line, flush=True)


def microseconds(loops, count):
    """Return each loop's median time for one repeat, on the slowest rank. The loops take turns."""
    times = {name: [] for name in loops}
    for _ in range(ROUNDS):
        for name, loop in loops.items():
            WORLD.Barrier()
            start = time.perf_counter()
            loop(count)
            times[name].append(WORLD.allreduce(time.perf_counter() - start, MPI.MAX) / count * 1e6)
    return {name: statistics.median(each) for name, each in times.items()}


def repeated(function, array):
    """Return a loop in Python."""

    def loop(count):
        for _ in range(count):
            function(array)

    return loop


def compile_c_loops():
    """Return C_LOOPS as a library."""
    with tempfile.TemporaryDirectory() as folder:
        compiler = shlex.split(os.environ.get("MPICC", "mpicc"))
        source = Path(folder, "loop.c")
        source.write_text(C_LOOPS)
        subprocess.run([*compiler, "-O2", "-shared", "-fPIC", source, "-o", f"{folder}/loop.so"], check=True)
        loops = ctypes.CDLL(f"{folder}/loop.so")
    loops.loop.argtypes = [ctypes.c_void_p] * 5 + [ctypes.c_int]
    loops.subset_loop.argtypes = [ctypes.c_void_p] * 7 + [ctypes.c_int]
    return loops


def start_and_wait(halo, array):
    """Return a loop in Python, of split exchanges."""

    def loop(count):
        for _ in range(count):
            halo.start(array)
            halo.wait()

    return loop


def repeated_in_c(halo, array, c_loop, *arguments):
    """Return a loop in C, over the same plan, array and stream. Like a C program, it polls for no signals."""
    call, context = halo._bind((array,), None, None), halo.context.handle
    stream = call.stream or halo.context._default_stream

    def loop(count):
        lib.slv_context_set_interrupt(context, None, None)
        if c_loop(*arguments, halo.handle, call.sources, stream, count):
            raise RuntimeError(lib.slv_error_message())
        lib.slv_context_set_interrupt(context, _native.RUN_SIGNAL_HANDLERS, None)

    return loop


def frameworks():
    """Yield the name of each framework that can run here, and its way to make zeros."""
    yield "NumPy", np.zeros
    makers = {
        "CuPy": ("cupy", lambda cupy, shape: cupy.zeros(shape)),
        "PyTorch": ("torch", lambda torch, shape: torch.zeros(shape, dtype=torch.float64, device="cuda")),
        "Numba": ("numba.cuda", lambda cuda, shape: cuda.to_device(np.zeros(shape))),
    }
    for name, (module, make) in makers.items():
        if selvage.context_of().device.is_gpu and importlib.util.find_spec(module.split(".")[0]):
            yield name, lambda shape, module=module, make=make: make(importlib.import_module(module), shape)


def time_calls():
    """Time a tiny exchange on one rank, so that the call is most of it."""
    grid, c_loops = selvage.Grid((4, 4, 4), periodic=True, comm=WORLD), compile_c_loops()
    only = list(range(0, SPECIES, 2))
    for name, zeros in frameworks():
        c = zeros((SPECIES, *grid.padded_shape))
        halo = grid.halo(c)
        in_c, wait = functools.partial(repeated_in_c, halo, c), lib.slv_exchange_wait
        subsets = subsets_of(halo._groups, tuple(only))
        loops = {
            "exchange": repeated(halo.exchange, c),
            "exchange in C": in_c(c_loops.loop, lib.slv_exchange_groups, None),
            "exchange with only=": repeated(functools.partial(halo.exchange, only=only), c),
            "exchange with only= in C": in_c(
                c_loops.subset_loop, lib.slv_exchange_start_subset_groups, wait, lib.slv_stream_sync, subsets
            ),
            "start and wait": start_and_wait(halo, c),
            "start and wait in C": in_c(c_loops.loop, lib.slv_exchange_start_groups, wait),
        }
        times = microseconds(loops, 1000)
        for calls in ("exchange", "exchange with only=", "start and wait"):
            ours, theirs = times[calls], times[f"{calls} in C"]
            report(f"{name}, {calls}: {ours:.2f} us, C {theirs:.2f} us, added {ours - theirs:.2f} us")


class ByHand:
    """A careful star exchange with CuPy and mpi4py.

    Views, buffers and persistent requests are made once. All species share a message, which stays on the GPU
    if MPI can take it. A rank that is its own neighbour copies directly, while the messages travel.
    """

    def __init__(self, grid, c):
        self.cupy = cupy = importlib.import_module("cupy")
        self.stream, self.aware = cupy.cuda.get_current_stream(), grid.context.info.gpu_aware
        self.copies, self.packs, self.unpacks, self.sends, self.receives = [], [], [], [], []
        for axis in range(3):
            for side, step in enumerate((-1, 1)):
                source, ghost = (self.face(c, axis, layer) for layer in ((1, -1), (-2, 0))[side])
                to, sender = (grid.neighbour(np.eye(3, dtype=int)[axis] * sign) for sign in (step, -step))
                if to == WORLD.rank:
                    self.copies.append((ghost, source))
                    continue
                sent, received = self.buffers(source.shape), self.buffers(source.shape)
                self.packs.append((source, *sent))
                self.unpacks.append((ghost, *received))
                self.sends.append(WORLD.Send_init(sent[1], to, 2 * axis + side))
                self.receives.append(WORLD.Recv_init(received[1], sender, 2 * axis + side))

    @staticmethod
    def face(c, axis, layer):
        """Return a view of one layer of all species."""
        return c[(..., *(layer if each == axis else slice(1, -1) for each in range(3)))]

    def buffers(self, shape):
        """Return a buffer on the GPU, and the one that MPI gets."""
        on_gpu = self.cupy.empty(shape)
        return on_gpu, on_gpu if self.aware else importlib.import_module("cupyx").empty_pinned(shape)

    def exchange(self, _):
        """Fill the ghosts, and block until that is done."""
        MPI.Prequest.Startall(self.receives)
        for source, on_gpu, for_mpi in self.packs:
            self.cupy.copyto(on_gpu, source)
            if not self.aware:
                on_gpu.get(out=for_mpi, blocking=False)
        self.stream.synchronize()
        MPI.Prequest.Startall(self.sends)
        for ghost, source in self.copies:
            self.cupy.copyto(ghost, source)
        MPI.Request.Waitall(self.receives + self.sends)
        for ghost, on_gpu, for_mpi in self.unpacks:
            if not self.aware:
                on_gpu.set(for_mpi)
            self.cupy.copyto(ghost, on_gpu)
        self.stream.synchronize()


def time_against_cupy():
    """Check that both ways give the same values, and time them."""
    cupy = importlib.import_module("cupy")
    grid = selvage.Grid((CELLS * WORLD.size, CELLS, CELLS), periodic=True, procs=(0, 1, 1))
    ours = cupy.array(np.random.default_rng(WORLD.rank).random((SPECIES, *grid.padded_shape)))
    theirs = ours.copy()
    halo, by_hand = grid.halo(ours), ByHand(grid, theirs)
    times = microseconds(
        {"ours": repeated(halo.exchange, ours), "theirs": repeated(by_hand.exchange, theirs)}, 200
    )
    np.testing.assert_array_equal(ours.get(), theirs.get())
    report(
        f"{SPECIES} species of {CELLS}^3 on {WORLD.size} ranks: Selvage {times['ours']:.1f} us, "
        f"CuPy and mpi4py {times['theirs']:.1f} us, ratio {times['theirs'] / times['ours']:.2f}"
    )


if __name__ == "__main__":
    if WORLD.size == 1:
        time_calls()
    else:
        time_against_cupy()
