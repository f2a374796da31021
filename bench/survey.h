/* What selvage-check says about the machine, and what it advises. */
#ifndef SURVEY_H
#define SURVEY_H

#include "workload.h"

/* Collective. Prints the build, the MPI, each rank's device, and the transports chosen. */
void survey_print(slv_context *context);

/* What to try when this transport fails. */
const char *survey_advice(const char *transport);

/* While armed, a crash is reported as MPI's failure to take a device pointer. */
void survey_blame_mpi_for_crashes(bool armed);

#endif
