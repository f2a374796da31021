
module selvage_pattern
    use selvage_grid
    implicit none

    enum, bind(c)
        enumerator :: SLV_STAR_STENCIL = 0, SLV_BOX_STENCIL
        enumerator :: SLV_D2Q5 = 0, SLV_D2Q9, SLV_D3Q7, SLV_D3Q15, SLV_D3Q19, SLV_D3Q27
        enumerator :: SLV_PULL = 0, SLV_PUSH, SLV_IN_PLACE
    end enum

    type, bind(c) :: slv_pattern
        type(c_ptr) :: handle = c_null_ptr
    end type

    ! Indices count a field's elements from 1. In a receive list, 0 or less drops the element.
    type :: slv_list
        integer :: peer
        integer, allocatable :: indices(:)
        integer :: key = 0
    end type

    type, bind(c) :: c_layout
        integer(c_int) :: order = SLV_X_FASTEST
        logical(c_bool) :: components_inside = .false., no_ghosts = .false.
        integer(c_int64_t) :: stride(SLV_MAX_DIMS) = 0, component_stride = 0, origin = 0
        type(c_ptr) :: site_of_cell = c_null_ptr, site_of_cell64 = c_null_ptr
        integer(c_int64_t) :: nsites = 0
    end type

    type, bind(c) :: c_halo_spec
        integer(c_size_t) :: size = 0
        integer(c_int) :: stencil = SLV_STAR_STENCIL, components = 1
        logical(c_bool) :: face_centred(SLV_MAX_DIMS) = .false.
        type(c_layout) :: layout
    end type

    type, bind(c) :: c_velocities
        integer(c_int) :: count = 0, ndims = 0
        type(c_ptr) :: c = c_null_ptr
    end type

    type, bind(c) :: c_lattice_spec
        integer(c_size_t) :: size = 0
        type(c_velocities) :: velocities
        integer(c_int) :: streaming = SLV_PULL
        type(c_layout) :: layout
    end type

    type, bind(c) :: c_indices
        type(c_ptr) :: values = c_null_ptr
        integer(c_int64_t) :: count = 0
        integer(c_int) :: bits = 32
    end type

    type, bind(c) :: c_list
        integer(c_int) :: peer, key
        type(c_indices) :: offsets
    end type

    type, bind(c) :: c_lists_spec
        integer(c_size_t) :: size = 0
        type(c_ptr) :: sends = c_null_ptr
        integer(c_int) :: nsends = 0
        type(c_ptr) :: recvs = c_null_ptr
        integer(c_int) :: nrecvs = 0
        integer(c_int64_t) :: extent(2) = 0
    end type

    interface
        type(c_velocities) function c_lattice_velocities(lattice) bind(c, name="slv_lattice_velocities")
            import
            integer(c_int), value :: lattice
        end function

        integer(c_int) function c_pattern_halo(grid, spec, pattern) bind(c, name="slv_pattern_halo")
            import
            type(c_ptr), value :: grid
            type(c_halo_spec), intent(in) :: spec
            type(slv_pattern), intent(inout) :: pattern
        end function

        integer(c_int) function c_pattern_lattice(grid, spec, pattern) bind(c, name="slv_pattern_lattice")
            import
            type(c_ptr), value :: grid
            type(c_lattice_spec), intent(in) :: spec
            type(slv_pattern), intent(inout) :: pattern
        end function

        integer(c_int) function c_pattern_lists(context, spec, pattern) bind(c, name="slv_pattern_lists")
            import
            type(slv_context), value :: context
            type(c_lists_spec), intent(in) :: spec
            type(slv_pattern), intent(inout) :: pattern
        end function

        subroutine c_pattern_destroy(pattern) bind(c, name="slv_pattern_destroy")
            import
            type(slv_pattern), value :: pattern
        end subroutine
    end interface

contains

    ! Velocity q along an axis is c(axis, q).
    function slv_lattice_velocities(lattice) result(c)
        integer, intent(in) :: lattice
        integer, allocatable :: c(:, :)
        integer(c_int), pointer :: table(:, :)
        type(c_velocities) :: known
        known = c_lattice_velocities(lattice)
        allocate (c(known%ndims, known%count))
        if (known%count == 0) return
        call c_f_pointer(known%c, table, shape(c))
        c = table
    end function

    integer function slv_pattern_halo(grid, stencil, pattern, components, face_centred, components_inside, &
                                      site_of_cell, nsites) result(status)
        type(slv_grid), intent(in) :: grid
        integer, intent(in) :: stencil
        type(slv_pattern), intent(out) :: pattern
        integer, intent(in), optional :: components, nsites
        logical, intent(in), optional :: face_centred(:), components_inside
        integer(c_int), intent(in), optional, target :: site_of_cell(..)
        integer(c_int), allocatable, target :: map(:)
        type(c_halo_spec) :: spec
        logical :: staggered(SLV_MAX_DIMS)
        staggered = .false.
        if (present(face_centred)) staggered = reshape(face_centred, [SLV_MAX_DIMS], pad=[.false.])
        spec%size = c_sizeof(spec)
        spec%stencil = stencil
        spec%face_centred = staggered
        if (present(components)) spec%components = components
        status = fill_layout(grid, staggered, spec%layout, map, components_inside, site_of_cell, nsites)
        if (status == SLV_OK) status = c_pattern_halo(grid%handle, spec, pattern)
    end function

    integer function slv_pattern_lattice(grid, velocities, streaming, pattern, components_inside, no_ghosts, &
                                         site_of_cell, nsites) result(status)
        type(slv_grid), intent(in) :: grid
        integer, intent(in) :: velocities(:, :), streaming
        type(slv_pattern), intent(out) :: pattern
        logical, intent(in), optional :: components_inside, no_ghosts
        integer(c_int), intent(in), optional, target :: site_of_cell(..)
        integer, intent(in), optional :: nsites
        integer(c_int), allocatable, target :: map(:), table(:)
        type(c_lattice_spec) :: spec
        allocate (table, source=[velocities, 0])
        spec%size = c_sizeof(spec)
        spec%velocities = c_velocities(size(velocities, 2), size(velocities, 1), c_loc(table))
        spec%streaming = streaming
        spec%layout%no_ghosts = streaming == SLV_IN_PLACE
        if (present(no_ghosts)) spec%layout%no_ghosts = no_ghosts
        status = fill_layout(grid, spread(.false., 1, SLV_MAX_DIMS), spec%layout, map, components_inside, &
                             site_of_cell, nsites)
        if (status == SLV_OK) status = c_pattern_lattice(grid%handle, spec, pattern)
    end function

    ! `map` becomes a copy of site_of_cell that counts from 0, which the layout points to.
    integer function fill_layout(grid, staggered, layout, map, components_inside, site_of_cell, nsites) &
        result(status)
        type(slv_grid), intent(in) :: grid
        logical, intent(in) :: staggered(SLV_MAX_DIMS)
        type(c_layout), intent(inout) :: layout
        integer(c_int), allocatable, target, intent(out) :: map(:)
        logical, intent(in), optional :: components_inside
        integer(c_int), intent(in), optional, target :: site_of_cell(..)
        integer, intent(in), optional :: nsites
        integer(c_int), pointer :: given(:)
        type(c_grid_info), pointer :: part
        integer(c_int64_t) :: ncells
        logical :: fit

        if (present(components_inside)) layout%components_inside = components_inside
        fit = present(site_of_cell) .eqv. present(nsites)
        if (fit .and. present(site_of_cell) .and. c_associated(grid%handle)) then
            call c_f_pointer(c_grid_describe(grid%handle), part)
            ncells = product(merge(part%owned, part%padded, layout%no_ghosts) + merge(1, 0, staggered))
            fit = is_contiguous(site_of_cell) .and. size(site_of_cell, kind=c_int64_t) == ncells
            allocate (map(ncells + 1))
            if (fit .and. ncells > 0) then
                call c_f_pointer(c_loc(site_of_cell), given, [ncells])
                map(:ncells) = max(given, 0) - 1
            end if
            layout%site_of_cell = c_loc(map)
            layout%nsites = nsites
        end if
        status = require(grid%context%handle, fit, &
                         "site_of_cell comes with nsites, is contiguous, and has an entry for each stored cell")
    end function

    ! A field has `extent` elements.
    integer function slv_pattern_lists(context, sends, recvs, extent, pattern) result(status)
        type(slv_context), intent(in) :: context
        type(slv_list), intent(in) :: sends(:), recvs(:)
        integer, intent(in) :: extent
        type(slv_pattern), intent(out) :: pattern
        type(slv_list), allocatable, target :: copies(:)
        type(c_list), target :: lists(size(sends) + size(recvs) + 1)
        type(c_lists_spec) :: spec
        integer :: i
        allocate (copies(size(lists) - 1))
        copies(:size(sends)) = sends
        copies(size(sends) + 1:) = recvs
        do i = 1, size(copies)
            lists(i) = c_list(copies(i)%peer, copies(i)%key, c_indices())
            if (.not. allocated(copies(i)%indices)) cycle
            if (size(copies(i)%indices) == 0) cycle
            copies(i)%indices = copies(i)%indices - 1
            lists(i)%offsets = c_indices(c_loc(copies(i)%indices), size(copies(i)%indices), 32)
        end do
        spec = c_lists_spec(c_sizeof(spec), c_loc(lists), size(sends), c_loc(lists(size(sends) + 1)), &
                            size(recvs), extent)
        status = c_pattern_lists(context, spec, pattern)
    end function

    subroutine slv_pattern_destroy(pattern)
        type(slv_pattern), intent(inout) :: pattern
        call c_pattern_destroy(pattern)
        pattern = slv_pattern()
    end subroutine

end module
