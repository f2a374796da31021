/* Events, which stay usable after the stream that recorded them has been destroyed. */
#ifndef SLVI_HIP_EVENT_H
#define SLVI_HIP_EVENT_H

#include "runtime.h"

void slvi_hip_add_event_calls(slvi_backend *table);

#endif
