
module selvage_context
    use mpi_f08, only: MPI_Comm
    use selvage_device
    implicit none

    type, bind(c) :: slv_context
        type(c_ptr) :: handle = c_null_ptr
    end type

    ! The start of C's.
    type, bind(c) :: slv_context_info
        integer(c_int) :: rank, nranks, node, node_rank, node_size, device_count, device_ranks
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
    end interface

contains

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
        options%size = c_sizeof(options)
        options%backend = c_string(backend_copy, backend)
        options%transport = c_string(transport_copy, transport)
        if (present(device)) options%device = device
        if (present(timeout)) options%timeout = timeout
        if (present(verify)) options%verify = verify
        if (present(progress_thread)) options%progress_thread = progress_thread
        if (present(stats)) options%stats = stats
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

    type(slv_context_info) function slv_context_describe(context) result(info)
        type(slv_context), intent(in) :: context
        type(slv_context_info), pointer :: c
        call c_f_pointer(c_context_describe(context), c)
        info = c
    end function

    integer function slv_context_destroy(context) result(status)
        type(slv_context), intent(inout) :: context
        status = c_context_destroy(context)
        if (status /= SLV_ERR_STATE) context = slv_context()
    end function

end module
