/* A run of time steps from empty pores. */
#ifndef TRANSIENT_H
#define TRANSIENT_H

#include "report.h"

/* Collective. Runs the steps, prints their results, and writes --output. */
void transient_run(report *results, int axis);

#endif
