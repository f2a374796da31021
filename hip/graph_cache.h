/* Ready-made graphs for launches that the host is about to wait for. A graph ends a few microseconds sooner
 * than the same launches made one by one, and a time loop repeats the same few launches. */
#ifndef SLVI_HIP_GRAPH_CACHE_H
#define SLVI_HIP_GRAPH_CACHE_H

#include "runtime.h"

slv_status slvi_hip_graph_cache_create(const slv_device *device);
void slvi_hip_graph_cache_destroy(const slv_device *device);
slv_status slvi_hip_run_batch(const slvi_launch *launches, int count, slv_stream *stream);

#endif
