
module selvage_device
    use selvage_status
    implicit none

    enum, bind(c)
        enumerator :: SLV_MEMORY_DEVICE = 0, SLV_MEMORY_PINNED, SLV_MEMORY_HOST, SLV_MEMORY_MANAGED
        enumerator :: SLV_PRIORITY_NORMAL = 0, SLV_PRIORITY_HIGH, SLV_PRIORITY_LOW
    end enum

    type, bind(c) :: slv_device
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c) :: slv_stream
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c) :: slv_event
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c) :: slv_graph
        type(c_ptr) :: handle = c_null_ptr
    end type

    type :: slv_device_info
        character(:), allocatable :: backend, vendor, name
        integer :: ordinal, processors, wavefront
        logical :: is_gpu
        integer(c_size_t) :: memory_bytes
    end type

    ! The rest of C's slv_device_info.
    type :: slv_device_extras
        character(:), allocatable :: id
        logical :: time_sliced
        integer(c_size_t) :: cache_bytes
    end type

    type, bind(c) :: c_device_info
        type(c_ptr) :: backend, vendor
        character(kind=c_char) :: name(256), id(32)
        integer(c_int) :: ordinal
        logical(c_bool) :: is_gpu, time_sliced
        integer(c_int) :: processors, wavefront
        integer(c_size_t) :: memory_bytes, cache_bytes
    end type

    abstract interface
        subroutine slv_host_function(arguments) bind(c)
            import
            type(c_ptr), value :: arguments
        end subroutine
    end interface

    interface
        integer(c_int) function c_device_count(backend, count) bind(c, name="slv_device_count")
            import
            character(kind=c_char), intent(in) :: backend(*)
            integer(c_int), intent(out) :: count
        end function

        integer(c_int) function c_device_open(backend, ordinal, device) bind(c, name="slv_device_open")
            import
            character(kind=c_char), intent(in) :: backend(*)
            integer(c_int), value :: ordinal
            type(slv_device), intent(inout) :: device
        end function

        subroutine c_device_close(device) bind(c, name="slv_device_close")
            import
            type(slv_device), value :: device
        end subroutine

        type(c_ptr) function c_device_describe(device) bind(c, name="slv_device_describe")
            import
            type(slv_device), value :: device
        end function

        integer(c_int) function slv_alloc(device, kind, bytes, address) bind(c)
            import
            type(slv_device), value :: device
            integer(c_int), value :: kind
            integer(c_size_t), value :: bytes
            type(c_ptr), intent(out) :: address
        end function

        integer(c_int) function slv_free(device, address) bind(c)
            import
            type(slv_device), value :: device
            type(c_ptr), value :: address
        end function

        integer(c_int) function slv_memory_of(device, address, kind) bind(c)
            import
            type(slv_device), value :: device
            type(c_ptr), value :: address
            integer(c_int), intent(out) :: kind
        end function

        integer(c_int) function slv_memcpy(to, from, bytes, stream) bind(c)
            import
            type(c_ptr), value :: to, from
            integer(c_size_t), value :: bytes
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_memset(to, byte, bytes, stream) bind(c)
            import
            type(c_ptr), value :: to
            integer(c_int), value :: byte
            integer(c_size_t), value :: bytes
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_launch_host(work, arguments, bytes, stream) bind(c)
            import
            procedure(slv_host_function) :: work
            type(c_ptr), value :: arguments
            integer(c_size_t), value :: bytes
            type(slv_stream), value :: stream
        end function

        type(slv_stream) function slv_default_stream(device) bind(c)
            import
            type(slv_device), value :: device
        end function

        integer(c_int) function slv_stream_create(device, priority, stream) bind(c)
            import
            type(slv_device), value :: device
            integer(c_int), value :: priority
            type(slv_stream), intent(out) :: stream
        end function

        integer(c_int) function slv_stream_wrap(device, native, stream) bind(c)
            import
            type(slv_device), value :: device
            type(c_ptr), value :: native
            type(slv_stream), intent(out) :: stream
        end function

        type(c_ptr) function slv_stream_native(stream) bind(c)
            import
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_stream_sync(stream) bind(c)
            import
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_stream_wait(stream, event) bind(c)
            import
            type(slv_stream), value :: stream
            type(slv_event), value :: event
        end function

        integer(c_int) function c_stream_destroy(stream) bind(c, name="slv_stream_destroy")
            import
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_event_create(device, timed, event) bind(c, name="slv_event_create")
            import
            type(slv_device), value :: device
            logical(c_bool), value :: timed
            type(slv_event), intent(out) :: event
        end function

        integer(c_int) function slv_event_record(event, stream) bind(c)
            import
            type(slv_event), value :: event
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_event_query(event, done) bind(c, name="slv_event_query")
            import
            type(slv_event), value :: event
            logical(c_bool), intent(inout) :: done
        end function

        integer(c_int) function slv_event_sync(event) bind(c)
            import
            type(slv_event), value :: event
        end function

        integer(c_int) function slv_event_elapsed(start, finish, seconds) bind(c)
            import
            type(slv_event), value :: start, finish
            real(c_double), intent(out) :: seconds
        end function

        subroutine c_event_destroy(event) bind(c, name="slv_event_destroy")
            import
            type(slv_event), value :: event
        end subroutine

        integer(c_int) function slv_capture_begin(stream) bind(c)
            import
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_capture_end(stream, graph) bind(c)
            import
            type(slv_stream), value :: stream
            type(slv_graph), intent(out) :: graph
        end function

        integer(c_int) function slv_graph_launch(graph, stream) bind(c)
            import
            type(slv_graph), value :: graph
            type(slv_stream), value :: stream
        end function

        subroutine c_graph_destroy(graph) bind(c, name="slv_graph_destroy")
            import
            type(slv_graph), value :: graph
        end subroutine
    end interface

contains

    integer function slv_device_count(backend, count) result(status)
        character(*), intent(in) :: backend
        integer, intent(out) :: count
        status = c_device_count(trim(backend) // c_null_char, count)
    end function

    integer function slv_device_open(backend, ordinal, device) result(status)
        character(*), intent(in) :: backend
        integer, intent(in) :: ordinal
        type(slv_device), intent(out) :: device
        status = c_device_open(trim(backend) // c_null_char, ordinal, device)
    end function

    subroutine slv_device_close(device)
        type(slv_device), intent(inout) :: device
        call c_device_close(device)
        device = slv_device()
    end subroutine

    type(slv_device_extras) function slv_device_describe_extras(device) result(extras)
        type(slv_device), intent(in) :: device
        type(c_device_info), pointer :: c
        call c_f_pointer(description_at(c_device_describe(device), "device"), c)
        extras%id = text_at(c_loc(c%id))
        extras%time_sliced = c%time_sliced
        extras%cache_bytes = c%cache_bytes
    end function

    type(slv_device_info) function slv_device_describe(device) result(info)
        type(slv_device), intent(in) :: device
        type(c_device_info), pointer :: c
        call c_f_pointer(description_at(c_device_describe(device), "device"), c)
        info%backend = text_at(c%backend)
        info%vendor = text_at(c%vendor)
        info%name = text_at(c_loc(c%name))
        info%ordinal = c%ordinal
        info%processors = c%processors
        info%wavefront = c%wavefront
        info%is_gpu = c%is_gpu
        info%memory_bytes = c%memory_bytes
    end function

    integer function slv_event_create(device, timed, event) result(status)
        type(slv_device), intent(in) :: device
        logical, intent(in) :: timed
        type(slv_event), intent(out) :: event
        status = c_event_create(device, logical(timed, c_bool), event)
    end function

    integer function slv_event_query(event, done) result(status)
        type(slv_event), intent(in) :: event
        logical, intent(out) :: done
        logical(c_bool) :: answer
        answer = .false.
        status = c_event_query(event, answer)
        done = answer
    end function

    type(slv_stream) function or_default(stream)
        type(slv_stream), intent(in), optional :: stream
        or_default = slv_stream()
        if (present(stream)) or_default = stream
    end function

    integer function slv_stream_destroy(stream) result(status)
        type(slv_stream), intent(inout) :: stream
        status = c_stream_destroy(stream)
        if (status /= SLV_ERR_STATE) stream = slv_stream()
    end function

    subroutine slv_event_destroy(event)
        type(slv_event), intent(inout) :: event
        call c_event_destroy(event)
        event = slv_event()
    end subroutine

    subroutine slv_graph_destroy(graph)
        type(slv_graph), intent(inout) :: graph
        call c_graph_destroy(graph)
        graph = slv_graph()
    end subroutine

end module
