/* For SELVAGE_STATS: keeps the statistics of every plan, even a destroyed one, and prints them at the end. */
#ifndef SLVI_LEDGER_H
#define SLVI_LEDGER_H

#include "comm/hook.h"

#include <selvage/plan.h>

/* It starts as zero, and ignores plans unless it is open. */
typedef struct slvi_ledger {
    const slvi_comm *comm;
    slvi_hook at_finalize;
    struct slvi_account *accounts; /* In the same order on every rank. */
    int64_t count;
} slvi_ledger;

slv_status slvi_ledger_open(slvi_ledger *ledger, const slvi_comm *comm);

/* Collective. */
slv_status slvi_ledger_add(slvi_ledger *ledger, slv_plan *plan);

/* Takes the last figures of a plan that is about to be destroyed. */
void slvi_ledger_settle(slvi_ledger *ledger, const slv_plan *plan);

/* Collective. Prints, unless MPI_Finalize has done so. */
void slvi_ledger_close(slvi_ledger *ledger);
void slvi_ledger_free(slvi_ledger *ledger);

#endif
