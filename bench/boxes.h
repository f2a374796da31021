/* The parts of selvage-boxes, which times domains of many boxes. */
#ifndef BOXES_H
#define BOXES_H

#include "timing.h"

/* A periodic block of `counts` cubes, each `width` cells wide, listed with x fastest. Free its boxes. */
slv_domain_spec boxes_block(const int64_t *counts, int64_t width);

/* Each is collective, and prints a table. */
void boxes_time_exchanges(slv_context *context, double seconds);
void boxes_time_set_up(slv_context *context, int64_t most_boxes);
void boxes_time_arrays(slv_context *context, const char *path, double seconds);

#endif
