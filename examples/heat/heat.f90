! Three species diffuse in a periodic box, on the host, with the interior overlapping the exchange.
! Each starts as a sine wave, whose decay is known exactly.
program heat
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi_f08
    use selvage
    implicit none

    integer, parameter :: n = 24, nspecies = 3, steps = 50
    real(real64), parameter :: diffusivity(nspecies) = [0.05_real64, 0.1_real64, 0.15_real64]
    real(real64), parameter :: wavenumber = 8 * atan(1.0_real64) / n
    real(real64), allocatable, target, asynchronous :: c(:, :, :, :), next(:, :, :, :), spare(:, :, :, :)
    real(real64) :: error
    type(slv_context) :: context
    type(slv_context_info) :: world
    type(slv_grid) :: grid
    type(slv_grid_info) :: part
    type(slv_pattern) :: halo
    type(slv_plan) :: plan
    integer :: t, b

    call MPI_Init()
    call slv_check(slv_context_create(MPI_COMM_WORLD, context))
    call slv_check(slv_grid_create(context, [n, n, n], grid, periodic=[.true., .true., .true.]))
    call slv_check(slv_pattern_halo(grid, SLV_STAR_STENCIL, halo))
    call slv_check(slv_plan_create(halo, SLV_F64, nspecies, plan, memory=SLV_MEMORY_HOST))
    world = slv_context_describe(context)
    part = slv_grid_describe(grid)

    allocate (c(0:part%owned(1) + 1, 0:part%owned(2) + 1, 0:part%owned(3) + 1, nspecies), source=0.0_real64)
    next = c
    c(1:part%owned(1), 1:part%owned(2), 1:part%owned(3), :) = exact(0)

    do t = 1, steps
        call slv_check(slv_exchange_start(plan, c))
        call update(part%interior)
        call slv_check(slv_exchange_wait(plan))
        do b = 1, size(part%boundary)
            call update(part%boundary(b))
        end do
        call move_alloc(c, spare)
        call move_alloc(next, c)
        call move_alloc(spare, next)
    end do

    error = maxval(abs(c(1:part%owned(1), 1:part%owned(2), 1:part%owned(3), :) - exact(steps)))
    call slv_check(slv_reduce(context, error, SLV_MAX))
    if (world%rank == 0) print "(a, es8.1)", "largest error:", error

    call slv_check(slv_plan_destroy(plan))
    call slv_pattern_destroy(halo)
    call slv_grid_destroy(grid)
    call slv_check(slv_context_destroy(context))
    call MPI_Finalize()
    if (.not. error < 1e-12_real64) error stop "the wave did not decay as it should"

contains

    subroutine update(box)
        type(slv_box), intent(in) :: box
        integer :: i, j, k, s
        do concurrent (s = 1:nspecies, k = box%lo(3):box%hi(3), j = box%lo(2):box%hi(2), i = box%lo(1):box%hi(1))
            next(i, j, k, s) = c(i, j, k, s) + diffusivity(s) * (c(i - 1, j, k, s) + c(i + 1, j, k, s) &
                + c(i, j - 1, k, s) + c(i, j + 1, k, s) + c(i, j, k - 1, s) + c(i, j, k + 1, s) - 6 * c(i, j, k, s))
        end do
    end subroutine

    function exact(step) result(wave)
        integer, intent(in) :: step
        real(real64) :: wave(part%owned(1), part%owned(2), part%owned(3), nspecies)
        integer :: i, j, k, s
        do concurrent (s = 1:nspecies, k = 1:part%owned(3), j = 1:part%owned(2), i = 1:part%owned(1))
            wave(i, j, k, s) = sin(wavenumber * (i + j + k + sum(part%first(:3)))) &
                * (1 - 6 * diffusivity(s) * (1 - cos(wavenumber)))**step
        end do
    end function

end program
