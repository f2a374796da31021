"""Every rank runs every test: `mpirun -n 3 python3 -m pytest`. Expected values come from serial NumPy."""

import shutil
import tempfile
from pathlib import Path

import frameworks
import pytest
from mpi4py import MPI


@pytest.fixture(params=frameworks.NAMES)
def framework(request):
    return frameworks.load(request.param)


@pytest.fixture
def world():
    return MPI.COMM_WORLD


@pytest.fixture
def peers(world):
    if world.size == 1:
        pytest.skip("it needs several ranks")
    return world


@pytest.fixture
def shared_folder(world):
    folder = Path(world.bcast(tempfile.mkdtemp() if world.rank == 0 else None))
    yield folder
    world.Barrier()
    if world.rank == 0:
        shutil.rmtree(folder)
