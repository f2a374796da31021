/* Lets the host see whether the peers' flags have arrived, although they lie in device memory. */
#ifndef SLVI_FLAG_COPY_H
#define SLVI_FLAG_COPY_H

#include "transport/transport.h"

/* Adds a channel that moves nothing. While slvi_waits_on_host() holds, it is done only when every peer's flag
 * has arrived. The signals' counters and incoming flags must lie, in that order, in one allocation. */
slv_status slvi_flag_copy_add(slvi_connections *connections);

#endif
