/* What a caller with its own HIP code does. */
#ifndef NATIVE_H
#define NATIVE_H

#include <selvage/device.h>

SLV_BEGIN_DECLS

void *native_stream_create(void);
int *native_managed_int(void);
slv_status native_store(int *to, int value, int threads, slv_stream *stream);
slv_status native_destroy(void *stream, int *managed);

SLV_END_DECLS

#endif
