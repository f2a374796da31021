! Contexts, summaries, parcels and particles.
module message_tests
    use expectations
    implicit none

contains

    subroutine contexts_have_subgroups_and_describe_themselves()
        type(slv_context) :: other
        type(slv_context_info) :: info
        type(slv_context_extras) :: extras
        type(slv_device) :: device
        type(slv_device_extras) :: hardware
        integer :: r
        extras = slv_context_describe_extras(context)
        call expect(extras%timeout == 50 .and. len(extras%backend_reason) > 0 .and. &
                    len(extras%gpu_aware_reason) > 0 .and. .not. extras%progress_thread, "the context's settings")
        if (mod(me, 2) == 0) then
            call slv_check(slv_context_subgroup(context, [(r, r = (np - 1) / 2 * 2, 0, -2)], other))
            info = slv_context_describe(other)
            call expect(info%nranks == (np + 1) / 2 .and. info%rank == info%nranks - 1 - me / 2, "the subgroup")
            call slv_check(slv_context_destroy(other))
        end if
        call slv_check(slv_context_create_serial(other, backend="host"))
        call slv_check(slv_context_set_interrupt(other, c_null_funptr, c_null_ptr))
        info = slv_context_describe(other)
        call expect(info%nranks == 1, "the serial context")
        call slv_context_abandon(other)

        call slv_check(slv_device_open("host", 0, device))
        hardware = slv_device_describe_extras(device)
        call expect(hardware%id == "" .and. .not. hardware%time_sliced, "the host as a device")
        call slv_device_close(device)
        call expect(slv_status_name(SLV_ERR_FILE) == "SLV_ERR_FILE", "the last status")
        call expect(index(slv_build_description(), "OpenMP") > 0, "the build")
    end subroutine

    subroutine values_are_summarised()
        type(slv_summary) :: one, each(2)
        call slv_check(slv_summarise(context, real(me, real64), one))
        call expect(one%max == np - 1 .and. one%max_rank == np - 1 .and. one%mean == (np - 1) / 2.0, "a summary")
        call slv_check(slv_summarise(context, [2.0_real64, real(-me, real64)], each))
        call expect(each(1)%sum == 2 * np .and. each(2)%min_rank == np - 1, "two summaries")
        call expect_refusal(slv_summarise(context, [2.0_real64], each(:merge(2, 1, me == 0))), "a summary for each")
    end subroutine

    subroutine parcels_arrive_in_an_inbox()
        type(slv_inbox) :: inbox, back
        type(slv_inbox_info) :: info
        integer, target :: mine(me + 1)
        integer, pointer :: values(:)
        integer, allocatable :: senders(:)
        integer :: r
        mine = me
        call slv_check(slv_find_senders(context, [right], senders))
        call slv_check(slv_deliver(context, [right], [slv_array_of(mine)], inbox))
        info = slv_inbox_describe(inbox)
        call slv_inbox_values(inbox, values)
        call expect(all(senders == [left]) .and. all(info%parcels%rank == [left]) .and. size(values) == left + 1 .and. &
                    all(values == left), "a delivery")
        call slv_inbox_destroy(inbox)

        call slv_check(slv_allgather(context, me, inbox))
        call slv_inbox_values(inbox, values)
        call expect(size(values) == np .and. all(values == [(r, r = 0, np - 1)]), "an allgather")
        call slv_inbox_destroy(inbox)

        call slv_check(slv_gather(context, mine, 0, inbox))
        call slv_inbox_values(inbox, values)
        call expect(size(values) == merge(np * (np + 1) / 2, 0, me == 0), "a gather")
        call expect_refusal(slv_scatter(context, values, [(r + 1, r = 1, np)], 0, back), "as many elements")
        call slv_check(slv_scatter(context, values, [(r, r = 1, np)], 0, back))
        call slv_inbox_values(back, values)
        call expect(size(values) == me + 1 .and. all(values == me), "a scatter")
        call slv_inbox_destroy(back)
        call slv_inbox_destroy(inbox)
    end subroutine

    ! Each rank has one particle, in the next rank's cell.
    subroutine particles_go_to_their_cells()
        type, bind(c) :: particle
            real(c_double) :: x, force(2)
        end type
        integer, parameter :: POSITION = 1, FORCE = 2
        type(particle), target :: one
        real(real64), target :: x(1), forces(2, 1)
        real(real64), pointer :: held_x(:), held_force(:, :)
        type(slv_grid) :: grid
        type(slv_coupling) :: coupling
        type(c_ptr) :: address
        call slv_check(slv_grid_create(context, [np], grid))
        call slv_check(slv_coupling_create(context, [slv_attribute(SLV_F64), slv_attribute(SLV_F64, 2, offset=8)], &
                                           coupling, position=POSITION, length=[real(np, real64)], periodic=[.true.], &
                                           grid=grid, memory=SLV_MEMORY_HOST, particle_bytes=c_sizeof(one)))
        x = me + 1.5
        forces = 100
        call expect_refusal(slv_coupling_gather(coupling, [slv_array_of(x), slv_array_of(x)], [POSITION]), "as many")
        call expect_refusal(slv_coupling_gather(coupling, [slv_array_of(x), slv_array()], [0]), "count from 1")
        call slv_check(slv_coupling_gather(coupling, [slv_array_of(x), slv_array()], [POSITION]))
        call slv_check(slv_coupling_array(coupling, POSITION, address))
        call c_f_pointer(address, held_x, [slv_coupling_count(coupling)])
        call expect(size(held_x) == 1 .and. all(held_x == me + 0.5), "the held position")
        call slv_check(slv_coupling_array(coupling, FORCE, address))
        call c_f_pointer(address, held_force, [2_int64, slv_coupling_count(coupling)])
        held_force(:, 1) = [me, -me]
        call slv_check(slv_coupling_scatter(coupling, [slv_array(), slv_array_of(forces)], added=[FORCE]))
        call expect(all(forces(:, 1) == 100 + [right, -right]), "the added force")

        one = particle(x(1), 100)
        call slv_check(slv_coupling_scatter(coupling, [slv_run(1, c_loc(one))], replaced=[FORCE]))
        call expect(all(one%force == [right, -right]), "the replaced force")
        call slv_coupling_destroy(coupling)
        call slv_grid_destroy(grid)
    end subroutine

end module
