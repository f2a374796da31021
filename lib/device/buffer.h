/* Memory that is kept from call to call, and grows when it must. */
#ifndef SLVI_BUFFER_H
#define SLVI_BUFFER_H

#include "device/device.h"

/* It starts as zero. */
typedef struct slvi_buffer {
    slv_device *device;
    char *data;
    size_t bytes;
} slvi_buffer;

/* What it held is lost if it grows, and no queued work may then be using it. */
slv_status slvi_buffer_reserve(slvi_buffer *buffer, slv_device *device, slv_memory kind, size_t bytes);
void slvi_buffer_free(slvi_buffer *buffer);

#endif
