! What the tests of the Fortran module share.
module expectations
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
    use selvage
    implicit none

    type(slv_context) :: context
    integer :: me, np, left, right ! This rank, the number of ranks, and its neighbours in a ring.

contains

    subroutine expect(good, what)
        logical, intent(in) :: good
        character(*), intent(in) :: what
        if (.not. good) error stop "FAIL " // what
    end subroutine

    subroutine expect_refusal(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        character(:), allocatable :: message
        message = slv_error_message()
        call expect(status /= SLV_OK .and. index(message, words) > 0, words // " is not in: " // message)
    end subroutine

    ! Takes over the pattern.
    type(slv_plan) function host_plan(pattern, type, nfields) result(plan)
        type(slv_pattern), intent(inout) :: pattern
        integer(int64), intent(in) :: type
        integer, intent(in) :: nfields
        call slv_check(slv_plan_create(pattern, type, nfields, plan, memory=SLV_MEMORY_HOST))
        call slv_pattern_destroy(pattern)
    end function

    ! Element 1 goes to element 2 of the next rank.
    type(slv_pattern) function ring()
        type(slv_list) :: sends(1), recvs(1)
        sends(1) = slv_list(right, [1])
        recvs(1) = slv_list(left, [2])
        call slv_check(slv_pattern_lists(context, sends, recvs, 2, ring))
    end function

end module
