/* Finds a kernel that breaks the rules of the fused form.
 *
 * Before each step, the send buffers are filled with a *poison* that no arithmetic gives, and afterwards none
 * may be left. On `strict`, the kernel also reports each of its loads and stores. With SELVAGE_VERIFY, on any
 * backend, each message's checksum is compared at its two ends. */
#ifndef SLVI_CHECKER_H
#define SLVI_CHECKER_H

#include "exchange/plan.h"

#include <selvage/fused_kernel.h>

typedef struct slvi_checker slvi_checker;

/* Gives NULL where there is nothing to check. Every call below accepts that. Destroy it even after a failure.
 */
slv_status slvi_checker_create(slv_plan *plan, slvi_checker **made);
void slvi_checker_destroy(slvi_checker *checker);

/* Makes a view report its accesses, if the backend is `strict`. */
void slvi_checker_attach(slvi_checker *checker, slv_fused_common *common);

/* These queue their checks on `stream`, and report what has been found so far. */
slv_status slvi_checker_before_send(slvi_checker *checker, slv_stream *stream);
slv_status slvi_checker_after_send(slvi_checker *checker, slv_stream *stream);
slv_status slvi_checker_after_wait(slvi_checker *checker, slv_stream *stream);
slv_status slvi_checker_before_end(slvi_checker *checker, slv_stream *stream);
slv_status slvi_checker_status(const slvi_checker *checker);

#endif
