! Ways of passing fields, patterns from sides and global indices, descriptions, and packers.
module pattern_tests
    use expectations
    implicit none

contains

    subroutine fields_may_be_strided_separate_or_a_subset()
        type, bind(c) :: pair
            integer(c_int) :: a, b
        end type
        type(pair), target :: pairs(2)
        integer, target, asynchronous :: f(5, 2), a(2), b(2), both(2, 2)
        type(slv_pattern) :: pattern
        type(slv_plan) :: plan
        pattern = ring()
        plan = host_plan(pattern, SLV_I32, 2)
        f = -1
        f(1, :) = me + [10, 20]
        call expect_refusal(slv_exchange(plan, f), "2 fields of 2")
        call expect_refusal(slv_exchange_groups(plan, [slv_strided(f, 9)]), "at a stride of 9")
        call slv_check(slv_exchange_groups(plan, [slv_strided(f, 5)]))
        call expect(all(f(2, :) == left + [10, 20]) .and. all(f(3:, :) == -1), "strided fields")

        a = [30 + me, -1]
        b = [40 + me, -1]
        call expect_refusal(slv_exchange_groups(plan, [slv_array_of(a), slv_array_of(f)]), "array 2 has 10 elements")
        call slv_check(slv_exchange_groups(plan, [slv_array_of(a), slv_array_of(b)]))
        call expect(a(2) == 30 + left .and. b(2) == 40 + left, "separate fields")

        both = reshape([50 + me, -1, 60 + me, -1], [2, 2])
        call slv_check(slv_exchange_start_subset(plan, both, [2]))
        call slv_check(slv_exchange_wait(plan))
        call expect(all(both(2, :) == [-1, 60 + left]), "a subset")
        call slv_check(slv_exchange_start_subset_groups(plan, [slv_array_of(both)], [slv_subset()]))
        call slv_check(slv_exchange_wait(plan))
        call expect(both(2, 1) == 50 + left, "the whole group as a subset")
        call slv_check(slv_plan_destroy(plan))

        pattern = ring()
        plan = host_plan(pattern, slv_bytes(8), 1)
        pairs = pair(me, -me)
        call slv_check(slv_exchange_groups(plan, [slv_array_at(c_loc(pairs), slv_bytes(8), 2_int64)]))
        call expect(pairs(2)%a == left .and. pairs(2)%b == -left, "a derived type")
        call slv_plan_abandon(plan)
        call expect(.not. c_associated(plan%handle), "an abandoned plan's handle")
    end subroutine

    ! A row of three cells between two ghosts, with a solid in the middle. The velocities are 0, +1 and -1.
    subroutine sides_stream_in_place()
        type(slv_side) :: sides(2)
        type(slv_pattern) :: links
        type(slv_plan) :: plan
        integer :: f(2, 3), expected(2, 3), velocities(1, 3)
        velocities(1, :) = [0, 1, -1]
        sides(1) = slv_side([-1], left, [2], [1])
        sides(2) = slv_side([1], right, [4], [5])
        call expect_refusal(slv_pattern_sides(context, velocities, SLV_IN_PLACE, sides, 5, links, &
                                              slv_layout(stride=[1], site_of_cell=[0, 1, 0, 2], nsites=2)), &
                            "an entry for each stored cell")
        call slv_check(slv_pattern_sides(context, velocities, SLV_IN_PLACE, sides, 5, links, &
                                         slv_layout(stride=[1], site_of_cell=[0, 1, 0, 2, 0], nsites=2)))
        plan = host_plan(links, SLV_I32, 1)
        f = 100 * me + reshape([11, 21, 12, 22, 13, 23], [2, 3])
        expected = f
        expected(1, 3) = 100 * left + 22
        expected(2, 2) = 100 * right + 13
        call slv_check(slv_exchange(plan, f))
        call expect(all(f == expected), "the populations that cross the sides")
        call slv_check(slv_plan_destroy(plan))
    end subroutine

    subroutine ghosts_come_by_global_index()
        integer(int64), parameter :: far = 2_int64**40
        type(slv_pattern) :: pattern
        type(slv_plan) :: plan
        type(slv_list) :: sends(1), recvs(1)
        integer(int8), target :: x(2, 3), owned(2), apart(1)
        call slv_check(slv_pattern_ghosts(context, far + [2 * me + 1, 2 * me], [far + 2 * left], pattern, block=2))
        plan = host_plan(pattern, SLV_U8, 1)
        x = reshape(int([1, 2, 10 + me, 20 + me, 0, 0], int8), [2, 3])
        call slv_check(slv_exchange(plan, x))
        call expect(all(x(:, 3) == [10, 20] + left), "a ghost of a list")
        call slv_check(slv_plan_destroy(plan))

        owned = int([30, 40] + me, int8)
        call slv_check(slv_pattern_ghosts(context, 2 * me + 1, 2, [2 * right + 2], pattern, ghosts_apart=.true.))
        plan = host_plan(pattern, SLV_U8, 1)
        call slv_check(slv_exchange_groups(plan, [slv_array_of(owned)], [slv_array_of(apart)]))
        call expect(apart(1) == 40 + right, "a ghost of a range")
        call slv_check(slv_plan_destroy(plan))

        sends(1) = slv_list(right, [1])
        recvs(1) = slv_list(left, [1])
        call slv_check(slv_pattern_lists(context, sends, recvs, 2, pattern, recv_extent=1))
        plan = host_plan(pattern, SLV_U8, 1)
        call slv_check(slv_exchange_groups(plan, [slv_array_of(owned)], [slv_array_of(apart)]))
        call expect(apart(1) == 30 + left, "a destination of another size")
        call slv_check(slv_plan_destroy(plan))
    end subroutine

    subroutine patterns_and_plans_describe_themselves()
        type(slv_pattern) :: pattern
        type(slv_pattern_info) :: shape
        type(slv_plan) :: plan
        type(slv_plan_info) :: info
        type(slv_plan_stats) :: stats
        integer(int64), allocatable :: indices(:)
        real(real64) :: x(2)
        integer :: i
        pattern = ring()
        shape = slv_pattern_describe(pattern)
        call expect(all(shape%count == 1) .and. all(shape%extent == 2) .and. shape%disjoint, "the pattern")
        i = findloc(shape%neighbours%rank, left, 1)
        call slv_check(slv_pattern_indices(pattern, i, SLV_RECV, indices))
        call expect(shape%neighbours(i)%count(SLV_RECV) == 1 .and. all(indices == [2]), "the neighbour")
        call expect_refusal(slv_pattern_indices(pattern, 0, SLV_RECV, indices), "no such neighbour")

        call slv_check(slv_plan_create(pattern, SLV_F64, 1, plan, "ring", "staged", SLV_MEMORY_HOST))
        info = slv_plan_describe(plan)
        call expect(info%name == "'ring'" .and. all(info%bytes == 8) .and. len(info%capture_obstacle) > 0, "the plan")
        call expect(info%routes(i)%peer == left .and. info%routes(i)%bytes(SLV_RECV) == 8 .and. &
                    info%routes(i)%transport == merge("self  ", "staged", np == 1), "the route")
        x = 0
        call slv_check(slv_exchange(plan, x))
        call slv_check(slv_exchange(plan, x))
        call slv_check(slv_plan_statistics(plan, stats))
        call expect(stats%exchanges == 2 .and. sum(stats%sent%bytes) == 16, "the statistics")
        call expect(stats%sent(maxloc(stats%sent%messages, 1))%transport == info%routes(i)%transport, "the traffic")
        call slv_check(slv_plan_destroy(plan))
        call slv_pattern_destroy(pattern)
    end subroutine

    subroutine packers_fill_a_buffer()
        type(slv_pattern) :: pattern
        type(slv_packer) :: packer
        type(slv_packer_info) :: info
        real(real64), target :: x(3, 2)
        real(real64), allocatable, target :: buffer(:)
        call slv_check(slv_pattern_ghosts(context, 2 * me, 2, [2 * me + 1], pattern))
        call slv_check(slv_packer_create([slv_group(pattern, SLV_F64, 2)], packer, SLV_MEMORY_HOST))
        call slv_pattern_destroy(pattern)
        info = slv_packer_describe(packer)
        call expect(all(info%messages(1)%bytes == 16) .and. info%messages(1)%peer == me, "the packer")
        allocate (buffer(info%bytes(SLV_SEND) / 8))
        x = reshape([1, 2, 0, 3, 4, 0], [3, 2])
        call expect_refusal(slv_pack(packer, [slv_array_of(x)], slv_array_of(buffer(:1))), "the buffer")
        call slv_check(slv_pack(packer, [slv_array_of(x)], slv_array_of(buffer)))
        call slv_check(slv_unpack(packer, slv_array_of(buffer), [slv_array_of(x)]))
        call expect(all(buffer(:2) == [2, 4]) .and. all(x(3, :) == [2, 4]), "what was packed and unpacked")
        call slv_packer_destroy(packer)
    end subroutine

end module
