/* The trial of a plan's `ccl` links at set-up. */
#ifndef SLVI_CCL_TRIAL_H
#define SLVI_CCL_TRIAL_H

#include "transport/ccl_comm.h"

/* Attaches the channel's group to the context's communicator, exchanges messages of the real sizes once, and
 * checks every byte. That also makes NCCL connect the peers, which it does on first use, and for which a
 * start would otherwise have to wait. The status is this rank's alone. */
slv_status slvi_ccl_run_trial(slvi_channel *channel, slvi_ccl_group *group);

#endif
