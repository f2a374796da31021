/* What selvage-check says about the machine, and what it advises. */
#ifndef SURVEY_H
#define SURVEY_H

#include "workload.h"

/* Collective. Prints the build, the MPI, and each rank's device. */
void survey_print(slv_context *context);

/* Collective. Prints the transports that a D3Q27 lattice takes, and why, at `size` cells a rank along each
 * axis. */
void survey_print_routes(slv_context *context, int64_t size);

/* What to try when this transport fails. */
const char *survey_advice(const char *transport);

/* While armed, a crash is reported as MPI's failure to take a device pointer. */
void survey_blame_mpi_for_crashes(bool armed);

#endif
