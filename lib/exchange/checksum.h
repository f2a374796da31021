/* The steps of the checksums that work on their own buffer alone, for a caller that fills it itself. */
#ifndef SLVI_CHECKSUM_H
#define SLVI_CHECKSUM_H

#include "exchange/plan.h"

/* Where a link's message lies in that buffer, which is in pinned memory. */
char *slvi_checksums_message(const slv_plan *plan, int link, slv_way way);

/* Sums the messages that are sent, and starts exchanging the sums with the peers. */
slv_status slvi_checksums_send_buffer(slv_plan *plan);

/* Waits for the peers' sums, and compares them with those of the messages that were received. */
slv_status slvi_checksums_check_buffer(slv_plan *plan);

#endif
