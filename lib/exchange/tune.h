/* Choosing a plan's transports by timing them. */
#ifndef SLVI_TUNE_H
#define SLVI_TUNE_H

#include "exchange/plan.h"

/* A collective step. Sets up the plan's connections, on the transports that prove fastest if the choice says
 * to tune. */
slv_status slvi_plan_connect(slv_plan *plan, slvi_choice choice);

#endif
