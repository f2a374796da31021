#include "base/util.h"

#include <selvage/kernel.h>

enum { MAX_THREADS = 256, MAX_SHARED = 4096 };

slv_status slv_shape_for(int wavefront, int b, int c, int64_t nrows, slv_shape *shape)
{
    SLVI_NEED(shape);
    if (wavefront < 1 || wavefront > MAX_THREADS)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "a wavefront has 1 to %d lanes, not %d", MAX_THREADS, wavefront);
    if (b < 1 || c < 1 || nrows < 0)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "there are %" PRId64 " rows of blocks of %d by %d", nrows, b, c);
    if ((int64_t)b * c > MAX_SHARED)
        return SLVI_FAIL(SLV_ERR_LIMIT, "a block of %d by %d has more than %d entries", b, c, MAX_SHARED);
    slv_shape made = {wavefront, b, c, b * c, .end = nrows};
    made.slots = (int)slvi_max(wavefront / made.entries, 1);
    const int each_row = made.slots * made.entries;
    made.active_lanes = (int)slvi_min(each_row, wavefront);
    made.rows_per_group = (int)slvi_min(MAX_THREADS / wavefront, MAX_SHARED / each_row);
    made.threads = made.rows_per_group * wavefront;
    made.shared_count = made.rows_per_group * each_row;
    *shape = made;
    return SLV_OK;
}
