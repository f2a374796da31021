
module selvage_grid
    use selvage_context
    implicit none

    integer, parameter :: SLV_MAX_DIMS = 4

    enum, bind(c)
        enumerator :: SLV_X_FASTEST = 0, SLV_X_SLOWEST
    end enum

    type :: slv_grid
        type(c_ptr) :: handle = c_null_ptr
        type(slv_context) :: context
    end type

    ! The number of cells at each place of the process grid along one axis. Unallocated: even shares.
    type :: slv_split
        integer, allocatable :: cells(:)
    end type

    ! The cells from lo to hi, both included. The first owned cell is 1.
    type :: slv_box
        integer :: lo(SLV_MAX_DIMS), hi(SLV_MAX_DIMS)
    end type

    type :: slv_grid_info
        integer :: ndims
        integer, dimension(SLV_MAX_DIMS) :: cells, ghost, procs, owned
        integer :: first(SLV_MAX_DIMS)  ! The global index, from 1, of the first owned cell.
        integer :: coords(SLV_MAX_DIMS) ! From 0, as in MPI.
        logical :: periodic(SLV_MAX_DIMS), physical(2, SLV_MAX_DIMS)
        type(slv_box) :: interior
        type(slv_box), allocatable :: boundary(:)
    end type

    type, bind(c) :: c_grid_spec
        integer(c_size_t) :: size = 0
        integer(c_int) :: ndims = 0
        integer(c_int64_t) :: cells(SLV_MAX_DIMS) = 0
        integer(c_int) :: ghost(SLV_MAX_DIMS) = 0
        logical(c_bool) :: periodic(SLV_MAX_DIMS) = .false.
        integer(c_int) :: procs(SLV_MAX_DIMS) = 0, rank_order = SLV_X_FASTEST
        type(c_ptr) :: splits(SLV_MAX_DIMS) = c_null_ptr
    end type

    type, bind(c) :: c_box
        integer(c_int64_t) :: lo(SLV_MAX_DIMS), hi(SLV_MAX_DIMS)
    end type

    type, bind(c) :: c_grid_info
        integer(c_int) :: ndims
        integer(c_int64_t) :: cells(SLV_MAX_DIMS)
        integer(c_int) :: ghost(SLV_MAX_DIMS)
        logical(c_bool) :: periodic(SLV_MAX_DIMS)
        integer(c_int) :: procs(SLV_MAX_DIMS), coords(SLV_MAX_DIMS)
        integer(c_int64_t), dimension(SLV_MAX_DIMS) :: first, owned, padded
        logical(c_bool) :: physical(2, SLV_MAX_DIMS)
        type(c_box) :: interior, boundary(2 * SLV_MAX_DIMS)
        integer(c_int) :: nboundary
    end type

    interface
        integer(c_int) function c_grid_create(context, spec, cartesian, grid) bind(c, name="slv_fortran_grid")
            import
            type(slv_context), value :: context
            type(c_grid_spec), intent(in) :: spec
            integer(c_int), intent(in), optional :: cartesian
            type(c_ptr), intent(inout) :: grid
        end function

        type(c_ptr) function c_grid_describe(grid) bind(c, name="slv_grid_describe")
            import
            type(c_ptr), value :: grid
        end function

        integer(c_int) function c_grid_neighbour(grid, step, rank) bind(c, name="slv_grid_neighbour")
            import
            type(c_ptr), value :: grid
            integer(c_int), intent(in) :: step(*)
            integer(c_int), intent(out) :: rank
        end function

        subroutine c_grid_destroy(grid) bind(c, name="slv_grid_destroy")
            import
            type(c_ptr), value :: grid
        end subroutine
    end interface

contains

    ! Of an mpi_f08 communicator, `cartesian` is the MPI_VAL.
    integer function slv_grid_create(context, cells, grid, ghost, periodic, procs, rank_order, splits, &
                                     cartesian) result(status)
        type(slv_context), intent(in) :: context
        integer, intent(in) :: cells(:)
        type(slv_grid), intent(out) :: grid
        integer, intent(in), optional :: ghost(:), procs(:), rank_order, cartesian
        logical, intent(in), optional :: periodic(:)
        type(slv_split), intent(in), optional :: splits(:)
        integer(c_int64_t), allocatable, target :: wide(:, :)
        type(c_grid_spec) :: spec
        integer :: n
        logical :: fit

        n = size(cells)
        fit = n <= SLV_MAX_DIMS
        if (present(ghost)) fit = fit .and. size(ghost) == n
        if (present(periodic)) fit = fit .and. size(periodic) == n
        if (present(procs)) fit = fit .and. size(procs) == n
        if (present(splits)) fit = fit .and. size(splits) == n
        status = require(context%handle, fit, &
                         "a grid has 1 to 4 axes, and ghost, periodic, procs and splits have an entry for each")
        if (status /= SLV_OK) return

        spec%ndims = n
        spec%cells(:n) = cells
        spec%ghost(:n) = 1
        if (present(ghost)) spec%ghost(:n) = ghost
        if (present(periodic)) spec%periodic(:n) = periodic
        if (present(procs)) spec%procs(:n) = procs
        if (present(rank_order)) spec%rank_order = rank_order
        if (present(splits)) call widen_splits(splits, spec, wide, fit)
        status = require(context%handle, fit, "a split has an entry for each of the procs along its axis")
        if (status == SLV_OK) status = c_grid_create(context, spec, cartesian, grid%handle)
        if (status == SLV_OK) grid%context = context
    end function

    subroutine widen_splits(splits, spec, wide, fit)
        type(slv_split), intent(in) :: splits(:)
        type(c_grid_spec), intent(inout) :: spec
        integer(c_int64_t), allocatable, target, intent(out) :: wide(:, :)
        logical, intent(inout) :: fit
        integer :: axis
        do axis = 1, size(splits)
            if (.not. allocated(splits(axis)%cells)) cycle
            if (spec%procs(axis) == 0) spec%procs(axis) = size(splits(axis)%cells)
            fit = fit .and. spec%procs(axis) == size(splits(axis)%cells) .and. spec%procs(axis) > 0
        end do
        if (.not. fit) return
        allocate (wide(maxval(spec%procs), size(splits)))
        do axis = 1, size(splits)
            if (.not. allocated(splits(axis)%cells)) cycle
            wide(:spec%procs(axis), axis) = splits(axis)%cells
            spec%splits(axis) = c_loc(wide(1, axis))
        end do
    end subroutine

    type(slv_grid_info) function slv_grid_describe(grid) result(info)
        type(slv_grid), intent(in) :: grid
        type(c_grid_info), pointer :: c
        call c_f_pointer(c_grid_describe(grid%handle), c)
        info%ndims = c%ndims
        info%cells = int(c%cells)
        info%ghost = c%ghost
        info%procs = c%procs
        info%owned = int(c%owned)
        info%first = int(c%first) + 1
        info%coords = c%coords
        info%periodic = c%periodic
        info%physical = c%physical
        info%interior = box_from_one(c%interior)
        allocate (info%boundary, source=box_from_one(c%boundary(:c%nboundary)))
    end function

    elemental type(slv_box) function box_from_one(box)
        type(c_box), intent(in) :: box
        box_from_one = slv_box(int(box%lo) + 1, int(box%hi))
    end function

    integer function slv_grid_neighbour(grid, step, rank) result(status)
        type(slv_grid), intent(in) :: grid
        integer, intent(in) :: step(:)
        integer, intent(out) :: rank
        status = c_grid_neighbour(grid%handle, reshape(step, [SLV_MAX_DIMS], pad=[0]), rank)
    end function

    subroutine slv_grid_destroy(grid)
        type(slv_grid), intent(inout) :: grid
        call c_grid_destroy(grid%handle)
        grid = slv_grid(c_null_ptr, slv_context())
    end subroutine

end module
