/* What a caller with its own HIP code does. */
#ifndef NATIVE_H
#define NATIVE_H

#include <selvage/device.h>

SLV_BEGIN_DECLS

void *native_stream_create(void);
int *native_managed_int(void);
slv_status native_store(int *to, int value, int threads, slv_stream *stream);
slv_status native_destroy(void *stream, int *managed);

void native_capture_begin(slv_stream *stream);
void *native_capture_end(slv_stream *stream);
void native_graph_launch(void *graph, slv_stream *stream);
void native_graph_destroy(void *graph);

SLV_END_DECLS

#endif
