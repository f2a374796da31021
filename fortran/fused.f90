
! The host's calls of the fused exchange.
module selvage_fused
    use selvage_collective
    implicit none

    ! The layout of C's views, as SLV_FUSED_VERSION numbers it.
    integer(c_int), parameter :: FUSED_VERSION = 1

    ! Each of these two starts with C's struct of the same name, so C can take its address for a HIP or CUDA kernel.
    type, bind(c) :: slv_fused_view
        integer(c_int64_t) :: words(512) = 0
    end type

    type, bind(c) :: slv_fused_list
        integer(c_int64_t) :: words(16) = 0
    end type

    interface
        integer(c_int) function c_fused_get_view(plan, group, version, view) bind(c, name="slv_fused_get_view")
            import
            type(slv_plan), value :: plan
            integer(c_int), value :: group, version
            type(slv_fused_view), intent(inout) :: view
        end function

        integer(c_int) function c_fused_get_list(plan, group, version, list) bind(c, name="slv_fused_get_list")
            import
            type(slv_plan), value :: plan
            integer(c_int), value :: group, version
            type(slv_fused_list), intent(inout) :: list
        end function

        subroutine c_fused_inner(view, inner) bind(c, name="slv_fortran_fused_inner")
            import
            type(slv_fused_view), intent(in) :: view
            type(c_box), intent(out) :: inner
        end subroutine

        integer(c_int) function c_fused_translate(plan, group, offsets, indices) bind(c, name="slv_fused_translate")
            import
            type(slv_plan), value :: plan
            integer(c_int), value :: group
            type(c_indices), value :: offsets
            type(c_ptr), value :: indices
        end function

        integer(c_int) function c_fused_begin(plan, sources, stream) bind(c, name="slv_fused_begin_groups")
            import
            type(slv_plan), value :: plan
            type(c_fields), intent(in) :: sources(*)
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_fused_advance(plan, stream) bind(c, name="slv_fused_advance")
            import
            type(slv_plan), value :: plan
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_fused_send(plan, stream) bind(c, name="slv_fused_send")
            import
            type(slv_plan), value :: plan
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_fused_wait(plan) bind(c)
            import
            type(slv_plan), value :: plan
        end function

        integer(c_int) function c_fused_end(plan, destinations, stream) bind(c, name="slv_fused_end_groups")
            import
            type(slv_plan), value :: plan
            type(c_fields), intent(in) :: destinations(*)
            type(slv_stream), value :: stream
        end function
    end interface

contains

    integer function group_from_zero(group)
        integer, intent(in), optional :: group
        group_from_zero = 0
        if (present(group)) group_from_zero = group - 1
    end function

    integer function slv_fused_view_of(plan, view, group) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_fused_view), intent(out) :: view
        integer, intent(in), optional :: group
        status = c_fused_get_view(plan, group_from_zero(group), FUSED_VERSION, view)
    end function

    integer function slv_fused_list_of(plan, list, group) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_fused_list), intent(out) :: list
        integer, intent(in), optional :: group
        status = c_fused_get_list(plan, group_from_zero(group), FUSED_VERSION, list)
    end function

    ! The cells that neither load nor store anything that travels.
    type(slv_box) function slv_fused_inner(view)
        type(slv_fused_view), intent(in) :: view
        type(c_box) :: inner
        call c_fused_inner(view, inner)
        slv_fused_inner = box_from_one(inner)
    end function

    ! Changes a table of indices into one field, in place, to those that the list's loads and stores take.
    integer function slv_fused_translate(plan, table, group) result(status)
        type(slv_plan), intent(in) :: plan
        integer(c_int), intent(inout), target, contiguous :: table(..)
        integer, intent(in), optional :: group
        integer(c_int), pointer :: flat(:)
        integer(c_int64_t) :: count
        count = size(table, kind=c_int64_t)
        status = SLV_OK
        if (count <= 0) return
        call c_f_pointer(c_loc(table), flat, [count])
        flat = flat - 1
        status = c_fused_translate(plan, group_from_zero(group), c_indices(c_loc(table), count, 32), c_loc(table))
        flat = flat + 1
    end function

    integer function begin_or_end(form, way, plan, arrays, stream) result(status)
        procedure(c_fused_begin) :: form
        integer, intent(in) :: way
        type(slv_plan), intent(in) :: plan
        type(slv_array), intent(in) :: arrays(:)
        type(slv_stream), intent(in), optional :: stream
        type(c_fields) :: fields(SLV_MAX_GROUPS)
        status = c_fields_of(plan, arrays, size(arrays), way, fields)
        if (status == SLV_OK) status = form(plan, fields, or_default(stream))
        call c_free_fields(fields, size(fields))
    end function

    integer function slv_fused_begin_groups(plan, sources, stream) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_array), intent(in) :: sources(:)
        type(slv_stream), intent(in), optional :: stream
        status = begin_or_end(c_fused_begin, SLV_SEND, plan, sources, stream)
    end function

    integer function slv_fused_end_groups(plan, destinations, stream) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_array), intent(in) :: destinations(:)
        type(slv_stream), intent(in), optional :: stream
        status = begin_or_end(c_fused_end, SLV_RECV, plan, destinations, stream)
    end function

    integer function slv_fused_advance(plan, stream) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_stream), intent(in), optional :: stream
        status = c_fused_advance(plan, or_default(stream))
    end function

    integer function slv_fused_send(plan, stream) result(status)
        type(slv_plan), intent(in) :: plan
        type(slv_stream), intent(in), optional :: stream
        status = c_fused_send(plan, or_default(stream))
    end function

end module
