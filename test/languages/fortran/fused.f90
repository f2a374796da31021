! Fused loops on the host. In each, a step moves every value one cell up a periodic line, of three cells a rank.
module fused_tests
    use expectations
    implicit none

    integer, parameter :: steps = 4

contains

    ! What cell i of this rank holds in field s after so many steps.
    pure integer function value_at(i, s, step)
        integer, intent(in) :: i, s, step
        value_at = modulo(3 * me + i - 1 - step, 3 * np) + 100 * s
    end function

    type(slv_grid) function line()
        call slv_check(slv_grid_create(context, [3 * np], line, periodic=[.true.]))
    end function

    subroutine a_fused_halo_loop_moves_values()
        real(real64), target, asynchronous :: c(0:4, 2), next(0:4, 2)
        type(slv_grid) :: grid
        type(slv_pattern) :: halo
        type(slv_plan) :: plan
        type(slv_fused_view) :: view
        type(slv_box) :: inner
        integer :: i, s, t
        grid = line()
        call slv_check(slv_pattern_halo(grid, SLV_STAR_STENCIL, halo))
        plan = host_plan(halo, SLV_F64, 2)
        call expect_refusal(slv_fused_view_of(plan, view, group=2), "group")
        call slv_check(slv_fused_view_of(plan, view))
        inner = slv_fused_inner(view)
        call expect(inner%lo(1) == 2 .and. inner%hi(1) == 2, "the inner cells")
        c = -1
        next = -1
        c(1:3, :) = reshape([((value_at(i, s, 0), i = 1, 3), s = 1, 2)], [3, 2])
        call slv_check(slv_fused_begin(plan, c))
        do t = 1, steps
            do s = 1, 2
                do i = 1, 3
                    next(i, s) = slv_fused_halo_load(view, [i, 1, 1], s, 1, [-1, 0, 0], c(i - 1, s))
                    call slv_fused_halo_store(view, [i, 1, 1], s, 1, next(i, s))
                end do
            end do
            call slv_check(slv_fused_advance(plan))
            c = next
        end do
        call slv_check(slv_fused_end(plan, c))
        call expect(all([c] == [((value_at(i, s, steps), i = 0, 4), s = 1, 2)]), "the fused halo")
        call slv_check(slv_plan_destroy(plan))
        call slv_grid_destroy(grid)
    end subroutine

    ! The second of the two populations moves.
    subroutine a_fused_lattice_loop_moves_values()
        real(real32), target, asynchronous :: f(0:4, 2), next(0:4, 2)
        type(slv_grid) :: grid
        type(slv_pattern) :: links
        type(slv_plan) :: plan
        type(slv_fused_view) :: view
        integer :: i, t
        grid = line()
        call slv_check(slv_pattern_lattice(grid, reshape([0, 1], [1, 2]), SLV_PULL, links))
        plan = host_plan(links, SLV_F32, 1)
        call slv_check(slv_fused_view_of(plan, view))
        f = -1
        next = -1
        f(1:3, 2) = [(value_at(i, 1, 0), i = 1, 3)]
        call slv_check(slv_fused_begin_groups(plan, [slv_array_of(f)]))
        do t = 1, steps
            do i = 1, 3
                next(i, 2) = slv_fused_lattice_load(view, [i, 1, 1], 1, 2, [1, 0, 0], f(i - 1, 2))
                call slv_fused_lattice_store(view, [i, 1, 1], 1, 2, [1, 0, 0], next(i, 2))
            end do
            call slv_check(slv_fused_send(plan))
            f = next
            call slv_check(slv_fused_wait(plan))
        end do
        call slv_check(slv_fused_end_groups(plan, [slv_array_of(f)]))
        call expect(all(f(:3, 2) == [(value_at(i, 1, steps), i = 0, 3)]), "the fused lattice")
        call slv_check(slv_plan_destroy(plan))
        call slv_grid_destroy(grid)
    end subroutine

    ! The ghost of the cell below is element 4.
    subroutine a_fused_loop_over_a_table_moves_values()
        real(real64), target, asynchronous :: x(4), next(4)
        integer :: table(2, 3), i, t
        type(slv_pattern) :: ghosts
        type(slv_plan) :: plan
        type(slv_fused_list) :: list
        call slv_check(slv_pattern_ghosts(context, 3 * me, 3, [3 * left + 2], ghosts))
        plan = host_plan(ghosts, SLV_F64, 1)
        table = reshape([4, 1, 1, 2, 2, 3], [2, 3])
        call slv_check(slv_fused_list_of(plan, list))
        call slv_check(slv_fused_translate(plan, table))
        x = [(value_at(i, 1, 0), i = 1, 3), -1]
        next = -1
        call slv_check(slv_fused_begin(plan, x))
        do t = 1, steps
            do i = 1, 3
                call slv_fused_list_store(list, 1, next, table(2, i), slv_fused_list_load(list, 1, x, table(1, i)))
            end do
            call slv_check(slv_fused_advance(plan))
            x = next
        end do
        call slv_check(slv_fused_end(plan, x))
        call expect(all(x == [(value_at(i, 1, steps), i = 1, 3), value_at(0, 1, steps)]), "the fused table")
        call slv_check(slv_plan_destroy(plan))
    end subroutine

end module
