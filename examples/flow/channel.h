/* The problem: a fluid starts from rest between two walls, and a constant force drives it along x. The walls
 * are at the ends of y, and x and z are periodic. Each species starts as a wave along x. */
#ifndef FLOW_CHANNEL_H
#define FLOW_CHANNEL_H

#include "cli/cli.h"
#include "step.h"

enum { NX = 32, NY = 12, NZ = 8, STEPS = 1200 };

/* The velocity that the flow settles to, averaged across the channel, and the acceleration that gives it. */
#define MEAN_VELOCITY 0.01
#define ACCELERATION (12 * VISCOSITY * MEAN_VELOCITY / (NY * NY))

/* Both take an array in host memory. */
void set_initial_state(const slv_grid_info *part, const step *work, double *f);

/* Collective. Prints a checksum and the errors, and ends the job if those are too large. */
void check_final_state(const slv_grid_info *part, const step *work, const double *f);

#endif
