
module selvage
    use selvage_collective
    use selvage_I32
    use selvage_I64
    use selvage_F32
    use selvage_F64
    use selvage_C32
    use selvage_C64
    implicit none
    private

    public :: SLV_OK, SLV_ERR_ARGUMENT, SLV_ERR_MISMATCH, SLV_ERR_STATE, SLV_ERR_UNSUPPORTED, SLV_ERR_LIMIT
    public :: SLV_ERR_MEMORY, SLV_ERR_DEVICE, SLV_ERR_MPI, SLV_ERR_TIMEOUT, SLV_ERR_CORRUPT
    public :: slv_error_message, slv_version, slv_check

    public :: SLV_MEMORY_DEVICE, SLV_MEMORY_PINNED, SLV_MEMORY_HOST, SLV_MEMORY_MANAGED, SLV_PRIORITY_NORMAL
    public :: SLV_PRIORITY_HIGH, SLV_PRIORITY_LOW, slv_device, slv_stream, slv_event, slv_graph
    public :: slv_device_info, slv_host_function, slv_alloc, slv_free, slv_memory_of, slv_memcpy, slv_memset
    public :: slv_launch_host, slv_default_stream, slv_stream_create, slv_stream_wrap, slv_stream_native
    public :: slv_stream_sync, slv_stream_wait, slv_stream_destroy, slv_event_record, slv_event_sync
    public :: slv_event_elapsed, slv_event_destroy, slv_capture_begin, slv_capture_end, slv_graph_launch
    public :: slv_graph_destroy, slv_device_count, slv_device_describe, slv_event_create, slv_event_query

    public :: slv_context, slv_context_info, slv_context_create, slv_context_device, slv_context_duplicate
    public :: slv_context_destroy, slv_context_describe

    public :: SLV_MAX_DIMS, SLV_X_FASTEST, SLV_X_SLOWEST, slv_grid, slv_split, slv_box, slv_grid_info
    public :: slv_grid_create, slv_grid_describe, slv_grid_neighbour, slv_grid_destroy

    public :: SLV_STAR_STENCIL, SLV_BOX_STENCIL, SLV_D2Q5, SLV_D2Q9, SLV_D3Q7, SLV_D3Q15, SLV_D3Q19, SLV_D3Q27
    public :: SLV_PULL, SLV_PUSH, SLV_IN_PLACE, slv_pattern, slv_list, slv_pattern_destroy
    public :: slv_lattice_velocities, slv_pattern_halo, slv_pattern_lattice, slv_pattern_lists

    public :: SLV_I32, SLV_I64, SLV_F32, SLV_F64, SLV_C32, SLV_C64, SLV_SUM, SLV_MIN, SLV_MAX
    public :: SLV_REPRODUCIBLE_SUM, slv_plan, slv_group, slv_array, slv_plan_reverse, slv_plan_verify
    public :: slv_plan_destroy, slv_exchange_wait, slv_plan_create, slv_plan_create_groups
    public :: slv_exchange_start_groups, slv_exchange_groups, slv_exchange_test

    public :: slv_reduce_f64, slv_reduce_i64

    public :: slv_array_of, slv_exchange_start, slv_exchange, slv_copy, slv_reduce, slv_fold, slv_dot
    public :: slv_broadcast
end module
