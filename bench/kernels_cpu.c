#include "kernels.h"

static void copy_list(const void *arguments)
{
    const list_copy work = *(const list_copy *)arguments;
    if (work.unpack)
        for (int32_t i = 0; i < work.count; i++)
            work.field[work.offsets[i]] = work.buffer[i];
    else
        for (int32_t i = 0; i < work.count; i++)
            work.buffer[i] = work.field[work.offsets[i]];
}

void launch_list_copy(slv_device *device, const list_copy *work, slv_stream *stream)
{
    if (!slv_device_describe(device)->is_gpu)
        SLV_CHECK(slv_launch_host(copy_list, work, sizeof *work, stream));
#ifdef WITH_HIP
    else
        launch_list_copy_on_gpu(work, stream);
#endif
}
