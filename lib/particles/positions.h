/* Folding positions into the box, and finding the rank that each particle goes to. */
#ifndef SLVI_POSITIONS_H
#define SLVI_POSITIONS_H

#include "particles/runs.h"

/* Fills in the routing's `holders` and `packed_index`. */
slv_status slvi_route_particles(const slv_coupling *coupling, const slvi_runs *runs, slvi_routing *routing);

/* Writes a batch's folded positions to their `packed` buffer. Its result is a slvi_batch_function's. */
int64_t slvi_pack_positions(const slv_coupling *coupling, slvi_batch batch, const int64_t *packed_index);

/* Fails, with a message that says what is wrong with this particle's position. */
slv_status slvi_refuse_position(const slv_coupling *coupling, const slvi_runs *runs, int64_t particle);

#endif
