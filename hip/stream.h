/* Streams, and the copies and host functions that are queued on them. */
#ifndef SLVI_HIP_STREAM_H
#define SLVI_HIP_STREAM_H

#include "runtime.h"

void slvi_hip_add_stream_calls(slvi_backend *table);

#endif
