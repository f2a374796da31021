"""The C functions that the package calls. ctypes releases the GIL for the length of each call."""

from ctypes import CDLL, POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from . import _native
from . import _structs as s

_library = CDLL(_native.__file__)  # The extension is linked to libselvage, so it finds that copy's symbols.
_ptr = c_void_p  # A handle, an output, or an array.


def declare(name: str, *parameters: Any, result: Any = c_int) -> Any:
    """Return a C function, which by default returns a status."""
    function = getattr(_library, name)
    function.argtypes, function.restype = parameters, result
    return function


slv_status_name = declare("slv_status_name", c_int, result=c_char_p)
slv_error_message = declare("slv_error_message", result=c_char_p)
slv_build_description = declare("slv_build_description", result=c_char_p)
slv_runtime_start = declare("slv_runtime_start", _ptr, _ptr, c_int, _ptr)
slv_runtime_stop = declare("slv_runtime_stop", _ptr)
slv_mpi_is_running = declare("slv_mpi_is_running", result=c_bool)

slv_context_create = declare("slv_context_create", s.Comm, POINTER(s.ContextOptions), _ptr)
slv_context_create_serial = declare("slv_context_create_serial", POINTER(s.ContextOptions), _ptr)
slv_context_duplicate = declare("slv_context_duplicate", _ptr, _ptr)
slv_context_subgroup = declare("slv_context_subgroup", _ptr, _ptr, c_int, _ptr)
slv_context_destroy = declare("slv_context_destroy", _ptr)
slv_context_abandon = declare("slv_context_abandon", _ptr, result=None)
slv_context_set_interrupt = declare("slv_context_set_interrupt", _ptr, _ptr, _ptr)
slv_context_describe = declare("slv_context_describe", _ptr, result=POINTER(s.ContextInfo))
slv_context_device = declare("slv_context_device", _ptr, result=_ptr)
slv_device_describe = declare("slv_device_describe", _ptr, result=POINTER(s.DeviceInfo))
slv_default_stream = declare("slv_default_stream", _ptr, result=_ptr)
slv_stream_wrap = declare("slv_stream_wrap", _ptr, _ptr, _ptr)
slv_stream_sync = declare("slv_stream_sync", _ptr)
slv_stream_destroy = declare("slv_stream_destroy", _ptr)

slv_grid_create = declare("slv_grid_create", _ptr, POINTER(s.GridSpec), _ptr)
slv_grid_describe = declare("slv_grid_describe", _ptr, result=POINTER(s.GridInfo))
slv_grid_neighbour = declare("slv_grid_neighbour", _ptr, _ptr, _ptr)
slv_grid_boundary = declare("slv_grid_boundary", _ptr, POINTER(s.BoundarySpec), POINTER(s.Boundary))
slv_grid_destroy = declare("slv_grid_destroy", _ptr, result=None)
slv_domain_create = declare("slv_domain_create", _ptr, POINTER(s.DomainSpec), _ptr)
slv_domain_describe = declare("slv_domain_describe", _ptr, result=POINTER(s.DomainInfo))
slv_domain_local_box = declare("slv_domain_local_box", _ptr, c_int64, result=POINTER(s.LocalBox))
slv_domain_destroy = declare("slv_domain_destroy", _ptr, result=None)
slv_balance_boxes = declare("slv_balance_boxes", c_int, _ptr, _ptr, c_int64, c_int, _ptr)

slv_lattice_velocities = declare("slv_lattice_velocities", c_int, result=s.Velocities)
slv_pattern_halo = declare("slv_pattern_halo", _ptr, POINTER(s.HaloSpec), _ptr)
slv_pattern_lattice = declare("slv_pattern_lattice", _ptr, POINTER(s.LatticeSpec), _ptr)
slv_pattern_domain_halo = declare("slv_pattern_domain_halo", _ptr, POINTER(s.HaloSpec), _ptr)
slv_pattern_domain_lattice = declare("slv_pattern_domain_lattice", _ptr, POINTER(s.LatticeSpec), _ptr)
slv_pattern_sides = declare("slv_pattern_sides", _ptr, POINTER(s.LatticeSpec), _ptr, c_int, c_int64, _ptr)
slv_pattern_lists = declare("slv_pattern_lists", _ptr, POINTER(s.ListsSpec), _ptr)
slv_pattern_ghosts = declare("slv_pattern_ghosts", _ptr, POINTER(s.GhostsSpec), _ptr)
slv_pattern_redistribute = declare("slv_pattern_redistribute", _ptr, _ptr, _ptr)
slv_pattern_destroy = declare("slv_pattern_destroy", _ptr, result=None)

slv_plan_create_groups = declare("slv_plan_create_groups", _ptr, c_int, POINTER(s.PlanOptions), _ptr)
slv_plan_reverse = declare("slv_plan_reverse", _ptr, c_int, _ptr)
slv_plan_verify = declare("slv_plan_verify", _ptr)
slv_plan_describe = declare("slv_plan_describe", _ptr, result=POINTER(s.PlanInfo))
slv_plan_route = declare("slv_plan_route", _ptr, c_int, result=POINTER(s.Route))
slv_plan_statistics = declare("slv_plan_statistics", _ptr, _ptr)
slv_plan_destroy = declare("slv_plan_destroy", _ptr)
slv_plan_abandon = declare("slv_plan_abandon", _ptr, result=None)
slv_exchange_groups = declare("slv_exchange_groups", _ptr, _ptr, _ptr, _ptr)
slv_exchange_start_groups = declare("slv_exchange_start_groups", _ptr, _ptr, _ptr, _ptr)
slv_exchange_start_subset_groups = declare("slv_exchange_start_subset_groups", _ptr, _ptr, _ptr, _ptr, _ptr)
slv_exchange_test = declare("slv_exchange_test", _ptr, _ptr)
slv_exchange_wait = declare("slv_exchange_wait", _ptr)

slv_fused_get_view = declare("slv_fused_get_view", _ptr, c_int, c_int, _ptr)
slv_fused_get_list = declare("slv_fused_get_list", _ptr, c_int, c_int, _ptr)
slv_fused_translate = declare("slv_fused_translate", _ptr, c_int, s.Indices, _ptr)
slv_fused_begin_groups = declare("slv_fused_begin_groups", _ptr, _ptr, _ptr)
slv_fused_advance = declare("slv_fused_advance", _ptr, _ptr)
slv_fused_send = declare("slv_fused_send", _ptr, _ptr)
slv_fused_wait = declare("slv_fused_wait", _ptr)
slv_fused_end_groups = declare("slv_fused_end_groups", _ptr, _ptr, _ptr)

slv_array_create = declare("slv_array_create", POINTER(s.ArraySpec), _ptr)
slv_array_on_root = declare("slv_array_on_root", _ptr, POINTER(s.Box), c_int, _ptr)
slv_array_fold = declare("slv_array_fold", _ptr, s.Fields, c_int, _ptr, _ptr)
slv_array_dot = declare("slv_array_dot", _ptr, s.Fields, s.Fields, c_int, _ptr, _ptr)
slv_array_save = declare("slv_array_save", _ptr, s.Fields, c_char_p, _ptr)
slv_array_load = declare("slv_array_load", _ptr, s.Fields, c_char_p, _ptr)
slv_array_destroy = declare("slv_array_destroy", _ptr, result=None)

slv_reduce_f64 = declare("slv_reduce_f64", _ptr, c_double, c_int, _ptr)
slv_reduce_i64 = declare("slv_reduce_i64", _ptr, c_int64, c_int, _ptr)
slv_reduce = declare("slv_reduce", _ptr, _ptr, c_int64, c_int64, c_int, _ptr, _ptr)
slv_summarise = declare("slv_summarise", _ptr, _ptr, c_int64, _ptr, _ptr)
slv_fold = declare("slv_fold", _ptr, _ptr, c_int64, c_int64, c_int, _ptr, _ptr)
slv_dot = declare("slv_dot", _ptr, _ptr, _ptr, c_int64, c_int64, c_int, _ptr, _ptr)
slv_broadcast = declare("slv_broadcast", _ptr, _ptr, c_size_t, c_int, _ptr)

slv_coupling_create = declare("slv_coupling_create", _ptr, POINTER(s.CouplingSpec), _ptr)
slv_coupling_gather = declare("slv_coupling_gather", _ptr, POINTER(s.Run), c_int64, c_uint64, _ptr)
slv_coupling_count = declare("slv_coupling_count", _ptr, result=c_int64)
slv_coupling_array = declare("slv_coupling_array", _ptr, c_int, _ptr)
slv_coupling_scatter = declare(
    "slv_coupling_scatter", _ptr, POINTER(s.Run), c_int64, c_uint64, c_uint64, _ptr
)
slv_coupling_destroy = declare("slv_coupling_destroy", _ptr, result=None)
