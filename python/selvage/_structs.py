"""The C library's structs and enumerations. tests/test_binding.py checks them against the headers."""

from __future__ import annotations

import ctypes
from ctypes import (
    POINTER,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from types import SimpleNamespace
from typing import Any

from . import _native

MAX_DIMS = 4
EVERY = -1
BY_BOX = -(2**63)
X_FASTEST, X_SLOWEST = 0, 1
MEMORY_DEVICE, MEMORY_HOST = 0, 2

OPS = ("sum", "min", "max", "reproducible_sum")
STENCILS = ("star", "box")
LATTICES = ("D2Q5", "D2Q9", "D3Q7", "D3Q15", "D3Q19", "D3Q27")
STREAMINGS = ("pull", "push", "in_place")
WALL_KINDS = ("none", "constant", "face_value", "mirror", "antimirror")
SIDES = ("low", "high")

Comm: Any = c_int if ctypes.sizeof(c_int) == _native.COMM_BYTES else c_void_p
Ints, Int64s, Doubles, Bools = c_int * MAX_DIMS, c_int64 * MAX_DIMS, c_double * MAX_DIMS, c_bool * MAX_DIMS


def _to_python(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, ctypes.Array):
        return tuple(map(_to_python, value))
    return value.to_python() if isinstance(value, Struct) else value


class Struct(ctypes.Structure):
    """A struct whose members start as zero, except that a leading `size` is its own."""

    def __init__(self, **members: Any) -> None:
        super().__init__(**members)
        if self._fields_[0][0] == "size":
            self.size = ctypes.sizeof(self)

    def to_python(self) -> SimpleNamespace:
        """Copy the members, with tuples for arrays."""
        return SimpleNamespace(**{field[0]: _to_python(getattr(self, field[0])) for field in self._fields_})


def struct(name: str, /, **members: Any) -> Any:
    """Declare a struct under its name in C."""
    return type(name, (Struct,), {"_fields_": list(members.items())})


# fmt: off
ContextOptions = struct(
    "slv_context_options", size=c_size_t, backend=c_char_p, transport=c_char_p, device=c_int,
    timeout=c_double, verify=c_bool, progress_thread=c_bool, stats=c_bool)
ContextInfo = struct(
    "slv_context_info", rank=c_int, nranks=c_int, node=c_int, node_rank=c_int, node_size=c_int,
    device_count=c_int, device_ranks=c_int, backend_reason=c_char * 256, gpu_aware=c_bool,
    gpu_aware_reason=c_char_p, timeout=c_double, progress_thread=c_bool)
DeviceInfo = struct(
    "slv_device_info", backend=c_char_p, vendor=c_char_p, name=c_char * 256, id=c_char * 32, ordinal=c_int,
    is_gpu=c_bool, time_sliced=c_bool, processors=c_int, wavefront=c_int, memory_bytes=c_size_t,
    cache_bytes=c_size_t)

Box = struct("slv_box", lo=Int64s, hi=Int64s)
GridSpec = struct(
    "slv_grid_spec", size=c_size_t, ndims=c_int, cells=Int64s, ghost=Ints, periodic=Bools, procs=Ints,
    rank_order=c_int, splits=POINTER(c_int64) * MAX_DIMS, cartesian=Comm, uncut_axes=c_uint64)
GridInfo = struct(
    "slv_grid_info", ndims=c_int, cells=Int64s, ghost=Ints, periodic=Bools, procs=Ints, coords=Ints,
    first=Int64s, owned=Int64s, padded=Int64s, physical=c_bool * 2 * MAX_DIMS)
BoundarySpec = struct("slv_boundary_spec", size=c_size_t, order=c_int, alignment=c_int, misalignment=c_int)
BoxThreads = struct("slv_box_threads", first=c_uint32, extent=c_uint32 * MAX_DIMS, idle=c_int32)
Boundary = struct(
    "slv_boundary", interior=Box, boxes=Box * (2 * MAX_DIMS), nboxes=c_int, contiguous_axis=c_int,
    nthreads=c_int64, threads=BoxThreads * (2 * MAX_DIMS))
DomainSpec = struct(
    "slv_domain_spec", size=c_size_t, ndims=c_int, nboxes=c_int64, boxes=c_void_p, owners=c_void_p,
    cells=Int64s, ghost=Ints, periodic=Bools)
DomainInfo = struct(
    "slv_domain_info", ndims=c_int, cells=Int64s, ghost=Ints, periodic=Bools, nboxes=c_int64, nlocal=c_int64,
    owned_cells=c_int64, padded_cells=c_int64)
LocalBox = struct("slv_local_box", index=c_int64, first=Int64s, owned=Int64s, padded=Int64s, offset=c_int64)

Layout = struct(
    "slv_layout", order=c_int, components_inside=c_bool, no_ghosts=c_bool, stride=Int64s,
    component_stride=c_int64, origin=c_int64, site_of_cell=c_void_p, site_of_cell64=POINTER(c_int64),
    nsites=c_int64)
Wall = struct(
    "slv_wall", size=c_size_t, kind=c_int, axis=c_int, side=c_int, component=c_int, field=c_int64,
    value=c_double)
HaloSpec = struct(
    "slv_halo_spec", size=c_size_t, stencil=c_int, components=c_int, face_centred=Bools, layout=Layout,
    depth=POINTER(c_int) * 2, walls=POINTER(Wall), nwalls=c_int64, free_padding=c_int64)
Velocities = struct("slv_velocities", count=c_int, ndims=c_int, c=POINTER(c_int))
LatticeSpec = struct(
    "slv_lattice_spec", size=c_size_t, velocities=Velocities, streaming=c_int, layout=Layout,
    free_padding=c_int64)
Indices = struct("slv_indices", values=POINTER(c_int64), count=c_int64, bits=c_int)
Side = struct("slv_side", direction=Ints, peer=c_int, border=Indices, ghost=Indices)
List = struct("slv_list", peer=c_int, key=c_int, offsets=Indices)
ListsSpec = struct(
    "slv_lists_spec", size=c_size_t, sends=POINTER(List), nsends=c_int, recvs=POINTER(List), nrecvs=c_int,
    extent=c_int64 * 2)
GhostsSpec = struct(
    "slv_ghosts_spec", size=c_size_t, owned=Indices, is_range=c_bool, first=c_int64, needed=Indices,
    block=c_int, ghosts_apart=c_bool)

Group = struct("slv_group", size=c_size_t, pattern=c_void_p, type=c_int64, nfields=c_int64, wire=c_int64)
Fields = struct("slv_fields", base=c_void_p, stride=c_int64, list=POINTER(c_void_p))
Subset = struct("slv_subset", fields=POINTER(c_int), count=c_int)
PlanOptions = struct("slv_plan_options", size=c_size_t, name=c_char_p, transport=c_char_p, memory=c_int)
PlanInfo = struct(
    "slv_plan_info", name=c_char_p, nroutes=c_int, bytes=c_size_t * 2, buffer_bytes=c_size_t,
    capture_obstacle=c_char_p)
Route = struct("slv_route", peer=c_int, bytes=c_size_t * 2, transport=c_char_p, reason=c_char_p)
Traffic = struct("slv_traffic", transport=c_char_p, messages=c_int64, bytes=c_int64)
PlanStats = struct(
    "slv_plan_stats", exchanges=c_int64, host_wait=c_double, device_wait=c_double, ntransports=c_int,
    sent=POINTER(Traffic))

ArraySpec = struct(
    "slv_array_spec", size=c_size_t, grid=c_void_p, domain=c_void_p, type=c_int64, nfields=c_int64,
    components=c_int, file_order=c_int, layout=Layout, field_shape=c_int64 * 3, descr=c_char_p)
Summary = struct(
    "slv_summary", min=c_double, max=c_double, mean=c_double, sum=c_double, min_rank=c_int, max_rank=c_int)

Attribute = struct("slv_attribute", offset=c_size_t, type=c_int64, count=c_int, wire=c_int64)
CouplingSpec = struct(
    "slv_coupling_spec", size=c_size_t, attributes=POINTER(Attribute), nattributes=c_int, position=c_int,
    particle_bytes=c_size_t, origin=Doubles, length=Doubles, periodic=Bools, root=c_int, grid=c_void_p,
    memory=c_int)
Run = struct("slv_run", count=c_int64, structs=c_void_p, arrays=POINTER(c_void_p))
# fmt: on
