/* Red-black blocks, against a reference that works in global coordinates. */
#include "harness.h"

enum { MAX_HOPS = 8 };

typedef struct tiling {
    slv_grid_spec box;
    slv_blocks_spec spec;
    slv_site hops[MAX_HOPS];
    slv_grid *grid;
    const slv_grid_info *part;
    slv_blocks *blocks;
    const slv_blocks_info *info;
    int64_t ncells;
    int32_t *map;
} tiling;

static int draw(uint64_t *state, int below)
{
    *state = scramble(*state, 0);
    return (int)(*state >> 8 & 0xffffff) % below;
}

static slv_site site_at(const tiling *t, int64_t cell, bool *owned)
{
    slv_site site;
    *owned = true;
    for (int axis = 0; axis < SLV_MAX_DIMS; cell /= t->part->padded[axis++]) {
        site.at[axis] = (int32_t)(cell % t->part->padded[axis] - t->part->ghost[axis]);
        *owned = *owned && site.at[axis] >= 0 && site.at[axis] < t->part->owned[axis];
    }
    return site;
}

/* A number for the global cell, or -1 beyond the grid; and one for its block, which is odd if that is black.
 */
static int64_t identify(const tiling *t, slv_site site, int64_t *block)
{
    int64_t cell = 0, sum = 0;
    *block = 0;
    for (int axis = t->part->ndims - 1; axis >= 0; axis--) {
        const int64_t n = t->part->cells[axis], x = t->part->first[axis] + site.at[axis],
                      wrapped = (x + 4 * n) % n;
        if (x != wrapped && !t->part->periodic[axis])
            return -1;
        cell = cell * n + wrapped;
        *block = *block * n + wrapped / t->spec.block[axis];
        sum += wrapped / t->spec.block[axis];
    }
    *block = 2 * *block + sum % 2;
    return cell;
}

static bool is_selected(slv_selection selection, int64_t block)
{
    return selection == SLV_ALL_SITES || (selection == SLV_BLACK) == block % 2;
}

static void open_tiling(uint64_t seed, tiling *t)
{
    const int ndims = 1 + (int)(seed % 4), storage = (int)(seed / 4 % 4);
    *t = (tiling){.box = slv_grid_spec_for(ndims, (int64_t[]){1, 1, 1, 1}),
                  .spec = slv_blocks_spec_for(0, NULL)};
    t->spec.nhops = draw(&seed, 2) * MAX_HOPS;
    t->spec.hops = t->hops;
    for (int axis = 0; axis < ndims; axis++) {
        const int block = t->spec.block[axis] = 1 + draw(&seed, ndims > 2 ? 3 : 5),
                  ghost = t->box.ghost[axis] = 1 + draw(&seed, ndims > 3 ? 1 : 2);
        t->box.periodic[axis] = draw(&seed, 2);
        const int count = t->box.periodic[axis] ? 1 << draw(&seed, ndims > 3 ? 2 : 3) : 1 + draw(&seed, 3);
        t->box.cells[axis] = block * count - draw(&seed, block);
        for (int h = 0; h < MAX_HOPS; h++)
            t->hops[h].at[axis] = t->spec.nhops   ? draw(&seed, 2 * ghost + 1) - ghost
                                  : h / 2 != axis ? 0
                                                  : 1 - h % 2 * 2;
    }
    OK(slv_grid_create(context, &t->box, &t->grid));
    t->part = slv_grid_describe(t->grid);
    t->ncells = t->part->padded[0] * t->part->padded[1] * t->part->padded[2] * t->part->padded[3];
    t->spec.components = 1 + draw(&seed, 3);
    t->spec.layout.components_inside = draw(&seed, 2);
    t->spec.even_odd = storage == 1;
    t->spec.layout.order = storage == 2 ? SLV_X_SLOWEST : SLV_X_FASTEST;
    if (storage == 3) {
        t->spec.layout.site_of_cell = t->map = zeros(t->ncells, sizeof *t->map);
        for (int64_t cell = t->ncells - 1; cell >= 0; cell--) {
            bool owned;
            int64_t block, global = identify(t, site_at(t, cell, &owned), &block);
            t->map[cell] = scramble(9, global) % 5 ? (int32_t)t->spec.layout.nsites++ : -1;
        }
    }
    OK(slv_blocks_create(t->grid, &t->spec, &t->blocks));
    t->info = slv_blocks_describe(t->blocks);
}

static void close_tiling(tiling *t)
{
    slv_grid_destroy(t->grid);
    slv_blocks_destroy(t->blocks);
    free(t->map);
}

static int64_t offset_of(const tiling *t, slv_site site, int component)
{
    int64_t offset = slv_site_offset(&t->info->colouring, site);
    if (t->map && t->map[offset] < 0)
        return -1;
    if (t->map)
        offset = (int64_t)t->map[offset] * (t->spec.layout.components_inside ? t->spec.components : 1);
    return offset + component * t->info->colouring.component_stride;
}

/* Sets the owned sites to codes, which also shows that no two share an offset. */
static int64_t *coded_field(const tiling *t)
{
    int64_t *values = zeros(t->info->extent, sizeof *values), block;
    for (int64_t i = 0; i < t->ncells * t->spec.components; i++) {
        bool owned;
        const slv_site site = site_at(t, i % t->ncells, &owned);
        const int64_t offset = offset_of(t, site, (int)(i / t->ncells));
        if (offset < 0)
            continue;
        REQUIRE(offset < t->info->extent && values[offset] == 0,
                "offset %" PRId64 " is outside, or is used twice", offset);
        values[offset] = owned ? 1 + 4 * identify(t, site, &block) + i / t->ncells : -1;
    }
    return values;
}

static void check_piece(const tiling *t, slv_piece piece)
{
    int64_t *values = coded_field(t), *expected = coded_field(t), block, other;
    for (int64_t i = 0; i < t->ncells * MAX_HOPS; i++) {
        bool owned;
        const slv_site site = site_at(t, i / MAX_HOPS, &owned), hop = t->hops[i % MAX_HOPS],
                       source = slv_site_after(site, hop);
        if (!owned)
            continue;
        identify(t, site, &block);
        const int64_t cell = identify(t, source, &other);
        const bool counts = cell >= 0 && is_selected(piece.output, block) &&
                            is_selected(piece.input, other) && (!piece.cut || block == other);
        REQUIRE(counts == slv_hop_counts(&t->info->colouring, piece, site, hop), "the predicate is wrong");
        for (int c = 0; counts && c < t->spec.components && offset_of(t, source, c) >= 0; c++)
            expected[offset_of(t, source, c)] = 1 + 4 * cell + c;
    }
    slv_pattern *pattern;
    OK(slv_pattern_piece(t->blocks, piece, &pattern));
    slv_plan *plan = plan_on(NULL, pattern, SLV_I64, 1);
    const size_t bytes = (size_t)t->info->extent * sizeof *values;
    void *field = placed(SLV_MEMORY_DEVICE, values, bytes);
    OK(slv_exchange(plan, slv_field(field), stream));
    copy_now(values, field, bytes);
    for (int64_t i = 0; i < t->info->extent; i++)
        REQUIRE(values[i] == expected[i], "offset %" PRId64 " has %" PRId64 ", not %" PRId64, i, values[i],
                expected[i]);
    release(SLV_MEMORY_DEVICE, field);
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
    free(expected), free(values);
}

TEST(a_piece_gets_the_ghosts_that_it_reads_and_no_others, ANYWHERE)
{
    for (int seed = 0; seed < 32; seed++) {
        tiling t;
        NOTE("seed %d", seed);
        open_tiling((uint64_t)seed, &t);
        for (int p = seed % 5; p < 18; p += 5)
            check_piece(&t, (slv_piece){(slv_selection)(p % 3), (slv_selection)(p / 3 % 3), p >= 9});
        close_tiling(&t);
    }
}

/* Takes the listed sites out of `left`. */
static void check_list(const tiling *t, slv_selection selection, int64_t *left)
{
    const slv_site_list *list;
    OK(slv_blocks_sites(t->blocks, selection, &list));
    slv_site *sites = zeros(list->nsites, sizeof *sites);
    int64_t *starts = zeros(list->nblocks + 1, sizeof *starts), previous = -1, block;
    copy_now(sites, list->sites, (size_t)list->nsites * sizeof *sites);
    copy_now(starts, list->block_starts, (size_t)(list->nblocks + 1) * sizeof *starts);
    ck_assert(starts[0] == 0 && starts[list->nblocks] == list->nsites);
    for (int64_t b = 0; b < list->nblocks; b++)
        for (int64_t i = starts[b]; i < starts[b + 1]; i++, previous = block) {
            identify(t, sites[i], &block);
            REQUIRE(is_selected(selection, block) && (i == starts[b] ? block > previous : block == previous),
                    "site %" PRId64 " is out of place", i);
            for (int c = 0; c < t->spec.components; c++) {
                REQUIRE(left[offset_of(t, sites[i], c)] > 0,
                        "site %" PRId64 " is a ghost, or is listed twice", i);
                left[offset_of(t, sites[i], c)] = 0;
            }
        }
    free(starts), free(sites);
}

TEST(sites_come_block_by_block_and_the_others_can_be_zeroed, ANYWHERE)
{
    for (int seed = 0; seed < 32; seed++) {
        tiling t;
        NOTE("seed %d", seed);
        open_tiling((uint64_t)seed, &t);
        const size_t bytes = (size_t)t.info->extent * sizeof(int64_t);
        const slv_selection kept = seed % 3 ? SLV_RED : SLV_BLACK;
        int64_t *values = coded_field(&t), *left = coded_field(&t);
        void *field = placed(SLV_MEMORY_DEVICE, values, bytes);
        OK(slv_blocks_zero_others(t.blocks, SLV_ALL_SITES, SLV_I64, field, stream));
        OK(slv_blocks_zero_others(t.blocks, kept, SLV_I64, field, stream));
        copy_now(values, field, bytes);
        check_list(&t, kept == SLV_RED ? SLV_BLACK : SLV_RED, left);
        ck_assert(memcmp(values, left, bytes) == 0);
        check_list(&t, kept, left);
        free(values);
        check_list(&t, SLV_ALL_SITES, values = coded_field(&t));
        for (int64_t i = 0; i < t.info->extent; i++)
            REQUIRE(left[i] <= 0 && values[i] <= 0, "offset %" PRId64 " is in no list", i);
        release(SLV_MEMORY_DEVICE, field);
        free(left), free(values);
        close_tiling(&t);
    }
}

TEST(blocks_that_fit_their_ranks_need_no_message_and_no_launch, ANYWHERE)
{
    slv_grid_spec box = slv_grid_spec_2d(6L * nranks, 6);
    box.periodic[0] = box.periodic[1] = true;
    box.procs[0] = nranks;
    slv_blocks_spec spec = slv_blocks_spec_for(2, (int[]){3, 3});
    slv_grid *grid;
    slv_blocks *blocks = NULL;
    slv_pattern *pattern;
    OK(slv_grid_create(context, &box, &grid));
    spec.block[1] = 2;
    REFUSED(slv_blocks_create(grid, &spec, &blocks), SLV_ERR_ARGUMENT,
            "periodic axis 1 cannot be two-coloured: its 6 cells make 3 blocks");
    spec.block[1] = rank ? 3 : 6;
    if (nranks > 1)
        REFUSED(slv_blocks_create(grid, &spec, &blocks), SLV_ERR_MISMATCH, "size, hops");
    spec.block[1] = 3;
    spec.hops = &(slv_site){{2}}, spec.nhops = rank == 0;
    REFUSED(slv_blocks_create(grid, &spec, &blocks), SLV_ERR_ARGUMENT, "1 ghost layers");
    spec.nhops = 0;
    OK(slv_blocks_create(grid, &spec, &blocks));
    OK(slv_pattern_piece(blocks, (slv_piece){SLV_RED, SLV_RED, false}, &pattern));
    slv_plan *plan = plan_on("staged", pattern, SLV_F64, 1);
    spy_seen = (spy_counts){0};
    const long tests = spy_tests_in_this_thread();
    OK(slv_exchange_start(plan, slv_field(NULL), stream));
    OK(slv_exchange_wait(plan));
    ck_assert(spy_seen.launches + spy_seen.messages + spy_seen.collectives == 0 &&
              spy_tests_in_this_thread() == tests);
    OK(slv_plan_destroy(plan));
    slv_pattern_destroy(pattern);
    slv_blocks_destroy(blocks);
    slv_grid_destroy(grid);
}
