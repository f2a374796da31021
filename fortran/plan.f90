
module selvage_plan
    use selvage_pattern
    implicit none

    ! As in fields.h, sixteen times the bytes and a kind. The last two are complex(real32) and complex(real64).
    integer(c_int64_t), parameter :: SLV_I32 = 66, SLV_I64 = 130, SLV_F32 = 67, SLV_F64 = 131
    integer(c_int64_t), parameter :: SLV_C32 = 128, SLV_C64 = 256

    enum, bind(c)
        enumerator :: SLV_SUM = 0, SLV_MIN, SLV_MAX, SLV_REPRODUCIBLE_SUM
        enumerator :: SEND = 0, RECV
    end enum

    type, bind(c) :: slv_plan
        type(c_ptr) :: handle = c_null_ptr
    end type

    type :: slv_group
        type(slv_pattern) :: pattern
        integer(c_int64_t) :: type
        integer :: nfields = 1
        integer(c_int64_t) :: wire = 0
    end type

    ! What slv_array_of() finds out about an array.
    type, bind(c) :: slv_array
        type(c_ptr) :: base = c_null_ptr
        integer(c_int64_t) :: type = 0, shape(15) = 1
        integer(c_int) :: rank = 0
        logical(c_bool) :: contiguous = .true.
    end type

    type, bind(c) :: c_group
        integer(c_size_t) :: size
        type(slv_pattern) :: pattern
        integer(c_int64_t) :: type, nfields, wire
    end type

    type, bind(c) :: c_plan_options
        integer(c_size_t) :: size = 0
        type(c_ptr) :: name = c_null_ptr, transport = c_null_ptr
        integer(c_int) :: memory = SLV_MEMORY_DEVICE
        integer(c_int) :: padding = 0 ! A later release may read it.
    end type

    type, bind(c) :: c_fields
        type(c_ptr) :: base
        integer(c_int64_t) :: stride
        type(c_ptr) :: list
    end type

    interface
        integer(c_int) function c_plan_create(groups, ngroups, options, plan) &
            bind(c, name="slv_plan_create_groups")
            import
            type(c_group), intent(in) :: groups(*)
            integer(c_int), value :: ngroups
            type(c_plan_options), intent(in) :: options
            type(slv_plan), intent(inout) :: plan
        end function

        integer(c_int) function slv_plan_reverse(plan, op, reverse) bind(c)
            import
            type(slv_plan), value :: plan
            integer(c_int), value :: op
            type(slv_plan), intent(out) :: reverse
        end function

        integer(c_int) function slv_plan_verify(plan) bind(c)
            import
            type(slv_plan), value :: plan
        end function

        integer(c_int) function c_plan_destroy(plan) bind(c, name="slv_plan_destroy")
            import
            type(slv_plan), value :: plan
        end function

        integer(c_int) function c_fields_of(plan, arrays, narrays, way, fields) &
            bind(c, name="slv_fortran_fields")
            import
            type(slv_plan), value :: plan
            type(slv_array), intent(in) :: arrays(*)
            integer(c_int), value :: narrays, way
            type(c_fields), intent(out) :: fields(*)
        end function

        integer(c_int) function c_exchange_start(plan, sources, destinations, stream) &
            bind(c, name="slv_exchange_start_groups")
            import
            type(slv_plan), value :: plan
            type(c_fields), intent(in) :: sources(*), destinations(*)
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_exchange(plan, sources, destinations, stream) &
            bind(c, name="slv_exchange_groups")
            import
            type(slv_plan), value :: plan
            type(c_fields), intent(in) :: sources(*), destinations(*)
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_exchange_test(plan, ready) bind(c, name="slv_exchange_test")
            import
            type(slv_plan), value :: plan
            logical(c_bool), intent(inout) :: ready
        end function

        integer(c_int) function slv_exchange_wait(plan) bind(c)
            import
            type(slv_plan), value :: plan
        end function
    end interface

contains

    integer function slv_plan_create(pattern, type, nfields, plan, name, transport, memory) result(status)
        type(slv_pattern), intent(in) :: pattern
        integer(c_int64_t), intent(in) :: type
        integer, intent(in) :: nfields
        type(slv_plan), intent(out) :: plan
        character(*), intent(in), optional :: name, transport
        integer, intent(in), optional :: memory
        status = slv_plan_create_groups([slv_group(pattern, type, nfields)], plan, name, transport, memory)
    end function

    integer function slv_plan_create_groups(groups, plan, name, transport, memory) result(status)
        type(slv_group), intent(in) :: groups(:)
        type(slv_plan), intent(out) :: plan
        character(*), intent(in), optional :: name, transport
        integer, intent(in), optional :: memory
        character(:, kind=c_char), allocatable, target :: name_copy, transport_copy
        type(c_group) :: copies(size(groups)), one
        type(c_plan_options) :: options
        integer :: g
        do g = 1, size(groups)
            copies(g) = c_group(c_sizeof(one), groups(g)%pattern, groups(g)%type, groups(g)%nfields, &
                                groups(g)%wire)
        end do
        options%size = c_sizeof(options)
        options%name = c_string(name_copy, name)
        options%transport = c_string(transport_copy, transport)
        if (present(memory)) options%memory = memory
        status = c_plan_create(copies, size(copies), options, plan)
    end function

    integer function slv_exchange_start_groups(plan, sources, destinations, stream) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_array), intent(in) :: sources(:)
        type(slv_array), intent(in), optional :: destinations(:)
        type(slv_stream), intent(in), optional :: stream
        status = exchange_by(c_exchange_start, plan, sources, destinations, stream)
    end function

    integer function slv_exchange_groups(plan, sources, destinations, stream) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_array), intent(in) :: sources(:)
        type(slv_array), intent(in), optional :: destinations(:)
        type(slv_stream), intent(in), optional :: stream
        status = exchange_by(c_exchange, plan, sources, destinations, stream)
    end function

    integer function exchange_by(form, plan, sources, destinations, stream) result(status)
        procedure(c_exchange) :: form
        type(slv_plan), intent(in) :: plan
        type(slv_array), intent(in) :: sources(:)
        type(slv_array), intent(in), optional :: destinations(:)
        type(slv_stream), intent(in), optional :: stream
        integer, parameter :: MAX_GROUPS = 16
        type(c_fields) :: from(MAX_GROUPS), to(MAX_GROUPS)
        status = c_fields_of(plan, sources, size(sources), SEND, from)
        if (status /= SLV_OK) return
        if (present(destinations)) then
            status = c_fields_of(plan, destinations, size(destinations), RECV, to)
        else
            status = c_fields_of(plan, sources, size(sources), RECV, to)
        end if
        if (status == SLV_OK) status = form(plan, from, to, or_default(stream))
    end function

    integer function slv_exchange_test(plan, ready) result(status)
        type(slv_plan), intent(in) :: plan
        logical, intent(out) :: ready
        logical(c_bool) :: answer
        answer = .false.
        status = c_exchange_test(plan, answer)
        ready = answer
    end function

    integer function slv_plan_destroy(plan) result(status)
        type(slv_plan), intent(inout) :: plan
        status = c_plan_destroy(plan)
        if (status /= SLV_ERR_STATE) plan = slv_plan()
    end function

end module
