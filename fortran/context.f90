
module selvage_context
    use mpi_f08, only: MPI_Comm, MPI_THREAD_FUNNELED
    use selvage_device
    implicit none

    type, bind(c) :: slv_context
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c) :: slv_runtime
        type(c_ptr) :: handle = c_null_ptr
    end type

    ! The first members of C's slv_context_info.
    type, bind(c) :: slv_context_info
        integer(c_int) :: rank, nranks, node, node_rank, node_size, device_count, device_ranks
    end type

    ! The rest of them.
    type :: slv_context_extras
        character(:), allocatable :: backend_reason, gpu_aware_reason
        logical :: gpu_aware, progress_thread
        real(c_double) :: timeout
    end type

    type, bind(c) :: c_context_info
        type(slv_context_info) :: ranks
        character(kind=c_char) :: backend_reason(256)
        logical(c_bool) :: gpu_aware
        type(c_ptr) :: gpu_aware_reason
        real(c_double) :: timeout
        logical(c_bool) :: progress_thread
    end type

    type, bind(c) :: c_context_options
        integer(c_size_t) :: size = 0
        type(c_ptr) :: backend = c_null_ptr, transport = c_null_ptr
        integer(c_int) :: device = -1
        real(c_double) :: timeout = 0
        logical(c_bool) :: verify = .false., progress_thread = .false., stats = .false.
        integer(c_int8_t) :: padding(5) = 0 ! A later release may read it.
    end type

    interface slv_context_create
        module procedure context_of_handle, context_of_f08
    end interface

    interface
        integer(c_int) function c_context_create(comm, options, context) bind(c, name="slv_fortran_context")
            import
            integer(c_int), value :: comm
            type(c_context_options), intent(in) :: options
            type(slv_context), intent(inout) :: context
        end function

        integer(c_int) function c_context_create_serial(options, context) bind(c, name="slv_context_create_serial")
            import
            type(c_context_options), intent(in) :: options
            type(slv_context), intent(inout) :: context
        end function

        integer(c_int) function c_context_subgroup(context, ranks, count, subgroup) bind(c, name="slv_context_subgroup")
            import
            type(slv_context), value :: context
            integer(c_int), intent(in) :: ranks(*)
            integer(c_int), value :: count
            type(slv_context), intent(inout) :: subgroup
        end function

        type(c_ptr) function c_context_describe(context) bind(c, name="slv_context_describe")
            import
            type(slv_context), value :: context
        end function

        type(slv_device) function slv_context_device(context) bind(c)
            import
            type(slv_context), value :: context
        end function

        integer(c_int) function slv_context_duplicate(context, copy) bind(c)
            import
            type(slv_context), value :: context
            type(slv_context), intent(out) :: copy
        end function

        integer(c_int) function c_context_destroy(context) bind(c, name="slv_context_destroy")
            import
            type(slv_context), value :: context
        end function

        subroutine c_context_abandon(context) bind(c, name="slv_context_abandon")
            import
            type(slv_context), value :: context
        end subroutine

        integer(c_int) function slv_context_set_interrupt(context, interrupt, argument) bind(c)
            import
            type(slv_context), value :: context
            type(c_funptr), value :: interrupt
            type(c_ptr), value :: argument
        end function

        integer(c_int) function c_runtime_start(argc, argv, threading, runtime) bind(c, name="slv_runtime_start")
            import
            type(c_ptr), value :: argc, argv
            integer(c_int), value :: threading
            type(slv_runtime), intent(inout) :: runtime
        end function

        integer(c_int) function c_runtime_stop(runtime) bind(c, name="slv_runtime_stop")
            import
            type(slv_runtime), value :: runtime
        end function

        logical(c_bool) function slv_mpi_is_running() bind(c)
            import
        end function
    end interface

contains

    type(c_context_options) function options_of(device, timeout, verify, progress_thread, stats) result(options)
        integer, intent(in), optional :: device
        real(c_double), intent(in), optional :: timeout
        logical, intent(in), optional :: verify, progress_thread, stats
        options%size = c_sizeof(options)
        if (present(device)) options%device = device
        if (present(timeout)) options%timeout = timeout
        if (present(verify)) options%verify = verify
        if (present(progress_thread)) options%progress_thread = progress_thread
        if (present(stats)) options%stats = stats
    end function

    integer function context_of_handle(comm, context, backend, transport, device, timeout, verify, &
                                       progress_thread, stats) result(status)
        integer, intent(in) :: comm
        type(slv_context), intent(out) :: context
        character(*), intent(in), optional :: backend, transport
        integer, intent(in), optional :: device
        real(c_double), intent(in), optional :: timeout
        logical, intent(in), optional :: verify, progress_thread, stats
        character(:, kind=c_char), allocatable, target :: backend_copy, transport_copy
        type(c_context_options) :: options
        options = options_of(device, timeout, verify, progress_thread, stats)
        options%backend = c_string(backend_copy, backend)
        options%transport = c_string(transport_copy, transport)
        status = c_context_create(comm, options, context)
    end function

    integer function context_of_f08(comm, context, backend, transport, device, timeout, verify, &
                                    progress_thread, stats) result(status)
        type(MPI_Comm), intent(in) :: comm
        type(slv_context), intent(out) :: context
        character(*), intent(in), optional :: backend, transport
        integer, intent(in), optional :: device
        real(c_double), intent(in), optional :: timeout
        logical, intent(in), optional :: verify, progress_thread, stats
        status = context_of_handle(comm%MPI_VAL, context, backend, transport, device, timeout, verify, &
                                   progress_thread, stats)
    end function

    integer function slv_context_create_serial(context, backend, device, verify, stats) result(status)
        type(slv_context), intent(out) :: context
        character(*), intent(in), optional :: backend
        integer, intent(in), optional :: device
        logical, intent(in), optional :: verify, stats
        character(:, kind=c_char), allocatable, target :: backend_copy
        type(c_context_options) :: options
        options = options_of(device, verify=verify, stats=stats)
        options%backend = c_string(backend_copy, backend)
        status = c_context_create_serial(options, context)
    end function

    integer function slv_context_subgroup(context, ranks, subgroup) result(status)
        type(slv_context), intent(in) :: context
        integer, intent(in) :: ranks(:)
        type(slv_context), intent(out) :: subgroup
        status = c_context_subgroup(context, ranks, size(ranks), subgroup)
    end function

    type(slv_context_extras) function slv_context_describe_extras(context) result(extras)
        type(slv_context), intent(in) :: context
        type(c_context_info), pointer :: c
        call c_f_pointer(description_at(c_context_describe(context), "context"), c)
        extras%backend_reason = text_at(c_loc(c%backend_reason))
        extras%gpu_aware_reason = text_at(c%gpu_aware_reason)
        extras%gpu_aware = c%gpu_aware
        extras%progress_thread = c%progress_thread
        extras%timeout = c%timeout
    end function

    type(slv_context_info) function slv_context_describe(context) result(info)
        type(slv_context), intent(in) :: context
        type(slv_context_info), pointer :: c
        call c_f_pointer(description_at(c_context_describe(context), "context"), c)
        info = c
    end function

    integer function slv_context_destroy(context) result(status)
        type(slv_context), intent(inout) :: context
        status = c_context_destroy(context)
        if (status /= SLV_ERR_STATE) context = slv_context()
    end function

    subroutine slv_context_abandon(context)
        type(slv_context), intent(inout) :: context
        call c_context_abandon(context)
        context = slv_context()
    end subroutine

    integer function slv_runtime_start(runtime, threading) result(status)
        type(slv_runtime), intent(out) :: runtime
        integer, intent(in), optional :: threading
        integer :: level
        level = MPI_THREAD_FUNNELED
        if (present(threading)) level = threading
        status = c_runtime_start(c_null_ptr, c_null_ptr, level, runtime)
    end function

    integer function slv_runtime_stop(runtime) result(status)
        type(slv_runtime), intent(inout) :: runtime
        status = c_runtime_stop(runtime)
        runtime = slv_runtime()
    end function

end module
