
! Red-black blocks. Sites and colourings are shared with kernels, so they are exactly C's, and count from 0.
module selvage_blocks
    use selvage_collective
    implicit none

    enum, bind(c)
        enumerator :: SLV_ALL_SITES = 0, SLV_RED, SLV_BLACK
    end enum

    type, bind(c) :: slv_blocks
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c) :: slv_piece
        integer(c_int) :: output, input
        logical(c_bool) :: cut = .false.
    end type

    type, bind(c) :: slv_site
        integer(c_int32_t) :: at(SLV_MAX_DIMS) = 0
    end type

    type, bind(c) :: slv_colouring
        integer(c_int32_t), dimension(SLV_MAX_DIMS) :: cells, block, first
        logical(c_bool) :: periodic(SLV_MAX_DIMS)
        integer(c_int64_t) :: origin, stride(SLV_MAX_DIMS), odd_start, site_stride, component_stride
    end type

    type, bind(c) :: slv_blocks_info
        type(slv_colouring) :: colouring
        integer(c_int64_t) :: extent
    end type

    type, bind(c) :: slv_site_list
        integer(c_int64_t) :: nsites, nblocks
        type(c_ptr) :: sites, block_starts
    end type

    type, bind(c) :: c_blocks_spec
        integer(c_size_t) :: size = 0
        integer(c_int) :: block(SLV_MAX_DIMS) = 0
        type(c_ptr) :: hops = c_null_ptr
        integer(c_int) :: nhops = 0, components = 1
        logical(c_bool) :: even_odd = .false.
        type(c_layout) :: layout
    end type

    interface
        integer(c_int) function c_blocks_create(grid, spec, blocks) bind(c, name="slv_blocks_create")
            import
            type(c_ptr), value :: grid
            type(c_blocks_spec), intent(in) :: spec
            type(slv_blocks), intent(inout) :: blocks
        end function

        type(c_ptr) function c_blocks_describe(blocks) bind(c, name="slv_blocks_describe")
            import
            type(slv_blocks), value :: blocks
        end function

        integer(c_int) function c_blocks_sites(blocks, selection, list) bind(c, name="slv_blocks_sites")
            import
            type(slv_blocks), value :: blocks
            integer(c_int), value :: selection
            type(c_ptr), intent(out) :: list
        end function

        integer(c_int) function c_blocks_zero_others(blocks, selection, type, field, stream) &
            bind(c, name="slv_blocks_zero_others")
            import
            type(slv_blocks), value :: blocks
            integer(c_int), value :: selection
            integer(c_int64_t), value :: type
            type(c_ptr), value :: field
            type(slv_stream), value :: stream
        end function

        integer(c_int) function slv_pattern_piece(blocks, piece, pattern) bind(c)
            import
            type(slv_blocks), value :: blocks
            type(slv_piece), value :: piece
            type(slv_pattern), intent(out) :: pattern
        end function

        subroutine c_blocks_destroy(blocks) bind(c, name="slv_blocks_destroy")
            import
            type(slv_blocks), value :: blocks
        end subroutine

        pure logical(c_bool) function slv_site_is_active(colouring, selection, site) &
            bind(c, name="slv_fortran_site_is_active")
            import
            type(slv_colouring), intent(in) :: colouring
            integer(c_int), value :: selection
            type(slv_site), value :: site
        end function

        pure logical(c_bool) function slv_hop_counts(colouring, piece, site, hop) bind(c, name="slv_fortran_hop_counts")
            import
            type(slv_colouring), intent(in) :: colouring
            type(slv_piece), value :: piece
            type(slv_site), value :: site, hop
        end function

        pure integer(c_int64_t) function slv_site_offset(colouring, site) bind(c, name="slv_fortran_site_offset")
            import
            type(slv_colouring), intent(in) :: colouring
            type(slv_site), value :: site
        end function
    end interface

contains

    integer function slv_blocks_create(grid, block, blocks, hops, components, even_odd, layout) result(status)
        type(slv_grid), intent(in) :: grid
        integer, intent(in) :: block(:)
        type(slv_blocks), intent(out) :: blocks
        type(slv_site), intent(in), optional, target, contiguous :: hops(:)
        integer, intent(in), optional :: components
        logical, intent(in), optional :: even_odd
        type(slv_layout), intent(in), optional :: layout
        integer(c_int), allocatable, target :: map(:)
        type(c_blocks_spec) :: spec
        spec%size = c_sizeof(spec)
        spec%block = reshape(block, [SLV_MAX_DIMS], pad=[0])
        if (present(hops)) spec%nhops = size(hops)
        if (spec%nhops > 0) spec%hops = c_loc(hops)
        if (present(components)) spec%components = components
        if (present(even_odd)) spec%even_odd = even_odd
        status = convert_layout(merged_layout(layout), cells_of_grid(grid), spec%layout, map)
        if (status == SLV_OK) status = c_blocks_create(grid%handle, spec, blocks)
    end function

    type(slv_blocks_info) function slv_blocks_describe(blocks) result(info)
        type(slv_blocks), intent(in) :: blocks
        type(slv_blocks_info), pointer :: c
        call c_f_pointer(description_at(c_blocks_describe(blocks), "blocks"), c)
        info = c
    end function

    integer function slv_blocks_sites(blocks, selection, list) result(status)
        type(slv_blocks), intent(in) :: blocks
        integer, intent(in) :: selection
        type(slv_site_list), intent(out) :: list
        type(slv_site_list), pointer :: c
        type(c_ptr) :: address
        status = c_blocks_sites(blocks, selection, address)
        if (status /= SLV_OK) return
        call c_f_pointer(address, c)
        list = c
    end function

    integer function zero_others(blocks, selection, field, stream) result(status)
        type(slv_blocks), intent(in) :: blocks
        integer, intent(in) :: selection
        type(slv_array), intent(in) :: field
        type(slv_stream), intent(in), optional :: stream
        type(slv_blocks_info) :: info
        info%extent = 0
        if (c_associated(blocks%handle)) info = slv_blocks_describe(blocks)
        status = require(c_null_ptr, field%contiguous .and. elements_of(field) >= info%extent, &
                         "the field must be contiguous, and have the extent that slv_blocks_describe gives")
        if (status == SLV_OK) &
            status = c_blocks_zero_others(blocks, selection, field%type, field%base, or_default(stream))
    end function

    subroutine slv_blocks_destroy(blocks)
        type(slv_blocks), intent(inout) :: blocks
        call c_blocks_destroy(blocks)
        blocks = slv_blocks()
    end subroutine

end module
