/* Allocating memory, and sharing it between processes. */
#ifndef SLVI_HIP_ALLOCATION_H
#define SLVI_HIP_ALLOCATION_H

#include "runtime.h"

void slvi_hip_add_memory_calls(slvi_backend *table);

#endif
