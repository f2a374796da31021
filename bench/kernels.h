/* The benchmarks' own kernels, which run on a GPU if the stream is a GPU's, and else on the CPU. */
#ifndef KERNELS_H
#define KERNELS_H

#include <selvage/device.h>

SLV_BEGIN_DECLS

/* A hand-written pack or unpack of one list. With no elements it is an empty launch. */
typedef struct list_copy {
    double *field, *buffer;
    const int32_t *offsets;
    int32_t count;
    bool unpack;
} list_copy;

void launch_list_copy(slv_device *device, const list_copy *work, slv_stream *stream);
void launch_list_copy_on_gpu(const list_copy *work, slv_stream *stream);

SLV_END_DECLS

#endif
