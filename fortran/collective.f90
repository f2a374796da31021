
module selvage_collective
    use selvage_plan
    implicit none

    interface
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

    ! Collective, if the context is not null.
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
