/* Capturing a stream's work into a graph, and replaying it. */
#ifndef SLVI_HIP_GRAPH_H
#define SLVI_HIP_GRAPH_H

#include "runtime.h"

void slvi_hip_add_graph_calls(slvi_backend *table);

#endif
