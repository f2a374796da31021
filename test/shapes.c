/* Launch shapes, with loops in place of a GPU's threads. */
#include "harness.h"

enum { ROWS = 300, FIRST = 3, END = 290 };

/* Row r has r % 70 blocks, whose entries follow from their places. */
static double entry_of(int64_t row, int64_t k, int entry)
{
    return (double)(scramble((uint64_t)(row << 16 | k), entry) % 100);
}

static void run_group(slv_shape shape, int64_t group, double *shared, double *y)
{
    for (int thread = 0; thread < shape.threads; thread++) {
        const slv_lane lane = slv_lane_of(shape, group, thread);
        for (int entry = lane.entry; lane.active && entry < shape.entries; entry += shape.wavefront) {
            const int at = slv_shared_index(shape, lane, lane.slot, entry);
            REQUIRE(at < shape.shared_count && shared[at] < 0,
                    "shared index %d is outside, or has two writers", at);
            shared[at] = 0;
            for (int64_t k = lane.slot; k < lane.row % 70; k += shape.slots)
                shared[at] += entry_of(lane.row, k, entry);
        }
    }
    for (int thread = 0; thread < shape.threads; thread++) {
        const slv_lane lane = slv_lane_of(shape, group, thread);
        for (int i = lane.index; lane.has_row && i < shape.b; i += shape.wavefront)
            y[lane.row * shape.b + i] += slv_shared_row_sum(shape, lane, shared, i);
    }
}

TEST(every_entry_of_every_row_has_one_lane_on_any_wavefront, ANYWHERE)
{
    static const int wavefronts[] = {1, 32, 64},
                     blocks[][2] = {{1, 1}, {3, 3}, {2, 5}, {7, 7}, {8, 8}, {70, 2}};
    static double shared[4096], y[ROWS * 70];
    slv_shape shape;
    for (int c = rank; c < COUNT(wavefronts) * COUNT(blocks); c += nranks) {
        OK(slv_shape_for(wavefronts[c % 3], blocks[c / 3][0], blocks[c / 3][1], ROWS, &shape));
        NOTE("wavefront %d, block %d by %d", shape.wavefront, shape.b, shape.c);
        shape = slv_shape_of_rows(shape, FIRST, END);
        memset(y, 0, sizeof y);
        for (int64_t group = 0; group < slv_shape_groups(shape); group++) {
            for (int i = 0; i < COUNT(shared); i++)
                shared[i] = -1;
            run_group(shape, group, shared, y);
        }
        for (int i = 0; i < ROWS * shape.b; i++) {
            const int row = i / shape.b;
            double expected = 0;
            for (int j = 0; row >= FIRST && row < END && j < row % 70 * shape.c; j++)
                expected += entry_of(row, j / shape.c, i % shape.b * shape.c + j % shape.c);
            REQUIRE(y[i] == expected, "row %d has %g, not %g", row, y[i], expected);
        }
    }
    OK(slv_shape_for(64, 64, 64, 0, &shape));
    ck_assert(shape.shared_count == 4096 && shape.threads == 64 && slv_shape_groups(shape) == 0);
    REFUSED(slv_shape_for(64, 65, 64, 1, &shape), SLV_ERR_LIMIT, "more than 4096");
}
