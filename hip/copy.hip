/* The one kernel: it runs a copy program, a block to a tile, and does the signalling.
 * Threads cooperate only through barriers, so any wavefront size will do. */
#include "move_word.h"
#include "runtime.h"

namespace {

/* True in the block that finishes last, which then sees all that the others wrote. */
__device__ bool is_last_of(uint32_t blocks, slvi_counters *counters)
{
    __shared__ bool last;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicAdd(&counters->tiles_done, 1U) == blocks - 1;
        if (last) {
            counters->tiles_done = 0;
            __threadfence();
        }
    }
    __syncthreads();
    return last;
}

__device__ void store_flag(volatile uint64_t *flag, uint64_t step)
{
    __threadfence_system();
    *flag = step;
}

__device__ void signal_peers(const slvi_signals &signals, uint64_t step)
{
    if (threadIdx.x == 0)
        signals.counters->step = step;
    for (int peer = int(threadIdx.x); peer < signals.npeers; peer += SLVI_BLOCK)
        store_flag(signals.outgoing[peer], step);
}

__device__ void wait_for_signals(const slvi_signals &signals, const slvi_counters &before, uint64_t step,
                                 double ticks_per_second)
{
    __shared__ unsigned long long longest;
    if (threadIdx.x == 0)
        longest = 0;
    __syncthreads(); /* Also, no lane may spin before every flag is up. */
    const auto patience = int64_t(signals.timeout * ticks_per_second);
    int64_t then = clock64(), ticks = 0;
    for (int signal = int(threadIdx.x); signal < slvi_signal_count(&signals); signal += SLVI_BLOCK) {
        const volatile uint64_t *flag = slvi_incoming_flag(&signals, signal);
        uint64_t told;
        while ((told = *flag) < step && ticks <= patience) {
            /* The counter wraps on some GPUs, and jumps when a block is moved to another unit. */
            const int64_t now = clock64();
            ticks += now > then && now - then < INT32_MAX ? now - then : 0;
            then = now;
        }
        if (told < step || told == SLVI_ABANDONED)
            signals.timed_out[signal] = signals.counters->failed = 1;
        __threadfence_system();
    }
    if (ticks > 0)
        atomicMax(&longest, static_cast<unsigned long long>(ticks));
    __syncthreads();
    if (threadIdx.x == 0 && longest > 0)
        signals.counters->seconds_waited = before.seconds_waited + double(longest) / ticks_per_second;
}

__global__ void __launch_bounds__(SLVI_BLOCK) run_program(const slvi_launch launch, double ticks_per_second)
{
    /* Fetched in one go by the whole block: member by member, each cache miss would wait for the last. */
    __shared__ slvi_segment segment;
    __shared__ slvi_counters counters;
    constexpr unsigned SEGMENT_WORDS = sizeof segment / sizeof(uint32_t);
    static_assert(SEGMENT_WORDS < SLVI_BLOCK, "a thread for each word, and one for the counters");

    const slvi_program &program = launch.program;
    const bool has_tile = blockIdx.x < program.ntiles;
    const slvi_tile tile = has_tile ? program.tiles[blockIdx.x] : slvi_tile{};
    if (has_tile && threadIdx.x < SEGMENT_WORDS)
        reinterpret_cast<uint32_t *>(&segment)[threadIdx.x] =
            reinterpret_cast<const uint32_t *>(&program.segments[tile.segment])[threadIdx.x];
    if (threadIdx.x == SLVI_BLOCK - 1)
        counters = launch.signals.counters ? *launch.signals.counters : slvi_counters{};
    __syncthreads();
    if (counters.failed)
        return;

    if (has_tile && tile.first_word + threadIdx.x < segment.words)
        move_word(launch, segment, tile.first_word + threadIdx.x, slvi_parity(counters.step, launch.actions));

    uint32_t signalling = program.npeer_tiles ? program.npeer_tiles : 1;
    if (!launch.actions || blockIdx.x >= signalling)
        return;
    uint64_t step = counters.step;
    if (launch.actions & SLVI_SIGNAL_PEERS) {
        if (!is_last_of(signalling, launch.signals.counters))
            return;
        signal_peers(launch.signals, ++step);
    }
    if (launch.actions & SLVI_SIGNAL_THREAD && threadIdx.x == SLVI_BLOCK - 1)
        store_flag(launch.signals.thread_flags, step);
    if (launch.actions & SLVI_WAIT_FOR_SIGNALS)
        wait_for_signals(launch.signals, counters, step, ticks_per_second);
}

} // namespace

/* Loading a kernel at its first launch waits for the device, where another plan may be spinning. */
slv_status slvi_hip_load_kernels()
{
    SLVI_TRY(slvi_hip_load_folds());
    hipFuncAttributes facts;
    return SLVI_HIP(hipFuncGetAttributes(&facts, reinterpret_cast<const void *>(run_program)));
}

hipKernelNodeParams slvi_hip_call_for(const slvi_launch *launch, const slv_device *device,
                                      void *(&arguments)[2])
{
    arguments[0] = const_cast<slvi_launch *>(launch);
    arguments[1] = &static_cast<slvi_hip *>(device->state)->ticks_per_second;
    hipKernelNodeParams call = {};
    call.func = reinterpret_cast<void *>(run_program);
    call.gridDim = dim3(launch->program.ntiles ? launch->program.ntiles : 1);
    call.blockDim = dim3(SLVI_BLOCK);
    call.kernelParams = arguments;
    return call;
}

slv_status slvi_hip_run(const slvi_launch *launch, slv_stream *stream)
{
    slvi_hip_scope scope(stream->device);
    void *arguments[2];
    const hipKernelNodeParams call = slvi_hip_call_for(launch, stream->device, arguments);
    return SLVI_HIP(hipLaunchKernel(call.func, call.gridDim, call.blockDim, arguments, 0, native(stream)));
}
