
module selvage_collective
    ! From here on, the latest version of each procedure has the public name.
    use selvage_describe, slv_grid_create_v1 => slv_grid_create, slv_grid_create => slv_grid_create_v2, &
        slv_pattern_halo_v1 => slv_pattern_halo, slv_pattern_halo => slv_pattern_halo_v2, &
        slv_pattern_lattice_v1 => slv_pattern_lattice, slv_pattern_lattice => slv_pattern_lattice_v2, &
        slv_pattern_lists_v1 => slv_pattern_lists, slv_pattern_lists => slv_pattern_lists_v2
    implicit none

    type, bind(c) :: slv_summary
        real(c_double) :: min, max, mean, sum
        integer(c_int) :: min_rank, max_rank
    end type

    interface slv_summarise
        module procedure summarise_one, summarise_each
    end interface

    interface
        integer(c_int) function c_summarise(context, values, count, stream, summaries) bind(c, name="slv_summarise")
            import
            type(slv_context), value :: context
            real(c_double), intent(in) :: values(*)
            integer(c_int64_t), value :: count
            type(slv_stream), value :: stream
            type(slv_summary), intent(out) :: summaries(*)
        end function

        integer(c_int) function slv_reduce_f64(context, value, op, result) bind(c)
            import
            type(slv_context), value :: context
            real(c_double), value :: value
            integer(c_int), value :: op
            real(c_double), intent(out) :: result
        end function

        integer(c_int) function slv_reduce_i64(context, value, op, result) bind(c)
            import
            type(slv_context), value :: context
            integer(c_int64_t), value :: value
            integer(c_int), value :: op
            integer(c_int64_t), intent(out) :: result
        end function

        integer(c_int) function c_reduce(context, values, count, type, op, stream, results) &
            bind(c, name="slv_reduce")
            import
            type(slv_context), value :: context
            type(c_ptr), value :: values, results
            integer(c_int64_t), value :: count, type
            integer(c_int), value :: op
            type(slv_stream), value :: stream
        end function

        integer(c_int) function c_fold(context, x, count, type, op, stream, result) bind(c, name="slv_fold")
            import
            type(slv_context), value :: context
            type(c_ptr), value :: x
            integer(c_int64_t), value :: count, type
            integer(c_int), value :: op
            type(slv_stream), value :: stream
            real(c_double), intent(out) :: result
        end function

        integer(c_int) function c_dot(context, x, y, count, type, op, stream, result) bind(c, name="slv_dot")
            import
            type(slv_context), value :: context
            type(c_ptr), value :: x, y
            integer(c_int64_t), value :: count, type
            integer(c_int), value :: op
            type(slv_stream), value :: stream
            real(c_double), intent(out) :: result
        end function

        integer(c_int) function c_broadcast(context, data, bytes, root, stream) bind(c, name="slv_broadcast")
            import
            type(slv_context), value :: context
            type(c_ptr), value :: data
            integer(c_size_t), value :: bytes
            integer(c_int), value :: root
            type(slv_stream), value :: stream
        end function
    end interface

contains

    integer function summarise_one(context, value, summary) result(status)
        type(slv_context), intent(in) :: context
        real(c_double), intent(in) :: value
        type(slv_summary), intent(out) :: summary
        type(slv_summary) :: summaries(1)
        status = c_summarise(context, [value], 1_c_int64_t, slv_stream(), summaries)
        if (status == SLV_OK) summary = summaries(1)
    end function

    integer function summarise_each(context, values, summaries, stream) result(status)
        type(slv_context), intent(in) :: context
        real(c_double), intent(in), contiguous :: values(:)
        type(slv_summary), intent(out), contiguous :: summaries(:)
        type(slv_stream), intent(in), optional :: stream
        status = require(context%handle, size(values) == size(summaries), "there must be a summary for each value")
        if (status /= SLV_OK) return
        status = c_summarise(context, values, size(values, kind=c_int64_t), or_default(stream), summaries)
    end function

    ! Fails unless both arrays are contiguous and of one size. It is collective, if the context is not null.
    integer function require_alike(context, x, y) result(status)
        type(slv_context), intent(in) :: context
        type(slv_array), intent(in) :: x, y
        if (x%contiguous .and. y%contiguous) then
            status = require(context%handle, product(x%shape) == product(y%shape), "the two arrays differ in size")
        else
            status = require(context%handle, .false., "an array is a section that is not contiguous")
        end if
    end function

end module
