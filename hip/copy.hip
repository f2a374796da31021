/* The one kernel: it runs a copy program, a block to a tile, and does the signalling.
 * Threads cooperate only through barriers, so any wavefront size will do. */
#include "device/combine.h"
#include "runtime.h"

namespace {

/* For fields that are less aligned than the words that the program was written for. */
template <typename Word> __device__ void copy_in_pieces(int64_t to, int64_t from)
{
    int64_t misfit = to | from | int64_t(sizeof(Word));
    if (misfit % 8 == 0)
        for (int64_t i = 0; i < int64_t(sizeof(Word)); i += 8)
            *reinterpret_cast<uint64_t *>(to + i) = *reinterpret_cast<const uint64_t *>(from + i);
    else if (misfit % 4 == 0)
        for (int64_t i = 0; i < int64_t(sizeof(Word)); i += 4)
            *reinterpret_cast<uint32_t *>(to + i) = *reinterpret_cast<const uint32_t *>(from + i);
    else
        for (int64_t i = 0; i < int64_t(sizeof(Word)); i++)
            *reinterpret_cast<uint8_t *>(to + i) = *reinterpret_cast<const uint8_t *>(from + i);
}

template <typename Word> __device__ void copy_word(int64_t to, int64_t from)
{
    if ((to | from) % int64_t(sizeof(Word)) != 0)
        copy_in_pieces<Word>(to, from);
    else
        *reinterpret_cast<Word *>(to) = *reinterpret_cast<const Word *>(from);
}

template <typename To, typename From> __device__ void convert_word(int64_t to, int64_t from)
{
    *reinterpret_cast<To *>(to) = float(*reinterpret_cast<const From *>(from));
}

__device__ void move_word(const slvi_launch &launch, const slvi_segment &segment, uint32_t word,
                          int64_t parity)
{
    const uint32_t index = slvi_divide(word, segment.field_words);
    const int64_t field = segment.first_field + index;
    int64_t from = slvi_field_address(&segment.from, launch.slots[segment.from.slot], field, parity);
    int64_t to = slvi_field_address(&segment.to, launch.slots[segment.to.slot], field, parity);
    word -= index * segment.field_words.value;
    if (segment.operation == SLVI_MERGE)
        return slvi_merge_word(&segment, to, field, word, parity, segment.merge.type, segment.merge.op);
    slvi_locate(&segment, word, &from, &to);
    switch (segment.operation) {
    case SLVI_NARROW: return convert_word<float, double>(to, from);
    case SLVI_WIDEN: return convert_word<double, float>(to, from);
    case SLVI_ROUND: return convert_word<double, double>(to, from);
    default: break;
    }
    switch (segment.word_bytes) {
    case 16: return copy_word<uint4>(to, from);
    case 8: return copy_word<uint64_t>(to, from);
    case 4: return copy_word<uint32_t>(to, from);
    case 2: return copy_word<uint16_t>(to, from);
    default: return copy_word<uint8_t>(to, from);
    }
}

/* True in the block that finishes last, which then sees all that the others wrote. */
__device__ bool is_last_of(uint32_t blocks, slvi_progress *progress)
{
    __shared__ bool last;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicAdd(&progress->tiles_done, 1U) == blocks - 1;
        if (last) {
            progress->tiles_done = 0;
            __threadfence();
        }
    }
    __syncthreads();
    return last;
}

__device__ void raise_flag(volatile uint64_t *flag, uint64_t step)
{
    __threadfence_system();
    *flag = step;
}

__device__ void raise_flags(const slvi_signals &signals, uint64_t step)
{
    if (threadIdx.x == 0)
        signals.progress->step = step;
    for (int peer = int(threadIdx.x); peer < signals.npeers; peer += SLVI_BLOCK)
        raise_flag(signals.raise[peer], step);
}

__device__ void await_flags(const slvi_signals &signals, const slvi_progress &before, uint64_t step,
                            double ticks_per_second)
{
    __shared__ unsigned long long longest;
    if (threadIdx.x == 0)
        longest = 0;
    __syncthreads(); /* Also, no lane may spin before every flag is up. */
    const auto patience = int64_t(signals.timeout * ticks_per_second);
    int64_t then = clock64(), ticks = 0;
    for (int party = int(threadIdx.x); party < slvi_parties(&signals); party += SLVI_BLOCK) {
        const volatile uint64_t *flag = slvi_flag_from(&signals, party);
        uint64_t told;
        while ((told = *flag) < step && ticks <= patience) {
            /* The counter wraps on some GPUs, and jumps when a block is moved to another unit. */
            const int64_t now = clock64();
            ticks += now > then && now - then < INT32_MAX ? now - then : 0;
            then = now;
        }
        if (told < step || told == SLVI_ABANDONED)
            signals.missing[party] = signals.progress->failed = 1;
        __threadfence_system();
    }
    if (ticks > 0)
        atomicMax(&longest, static_cast<unsigned long long>(ticks));
    __syncthreads();
    if (threadIdx.x == 0 && longest > 0)
        signals.progress->seconds_waited = before.seconds_waited + double(longest) / ticks_per_second;
}

__global__ void __launch_bounds__(SLVI_BLOCK) run_program(const slvi_launch launch, double ticks_per_second)
{
    /* Fetched in one go by the whole block: member by member, each cache miss would wait for the last. */
    __shared__ slvi_segment segment;
    __shared__ slvi_progress progress;
    constexpr unsigned SEGMENT_WORDS = sizeof segment / sizeof(uint32_t);
    static_assert(SEGMENT_WORDS < SLVI_BLOCK, "a thread for each word, and one for the progress");

    const slvi_program &program = launch.program;
    const bool has_tile = blockIdx.x < program.ntiles;
    const slvi_tile tile = has_tile ? program.tiles[blockIdx.x] : slvi_tile{};
    if (has_tile && threadIdx.x < SEGMENT_WORDS)
        reinterpret_cast<uint32_t *>(&segment)[threadIdx.x] =
            reinterpret_cast<const uint32_t *>(&program.segments[tile.segment])[threadIdx.x];
    if (threadIdx.x == SLVI_BLOCK - 1)
        progress = launch.signals.progress ? *launch.signals.progress : slvi_progress{};
    __syncthreads();
    if (progress.failed)
        return;

    if (has_tile && tile.first_word + threadIdx.x < segment.words)
        move_word(launch, segment, tile.first_word + threadIdx.x, slvi_parity(progress.step, launch.actions));

    uint32_t signalling = program.npeer_tiles ? program.npeer_tiles : 1;
    if (!launch.actions || blockIdx.x >= signalling)
        return;
    uint64_t step = progress.step;
    if (launch.actions & SLVI_RAISE) {
        if (!is_last_of(signalling, launch.signals.progress))
            return;
        raise_flags(launch.signals, ++step);
    }
    if (launch.actions & SLVI_TELL && threadIdx.x == SLVI_BLOCK - 1)
        raise_flag(launch.signals.relay, step);
    if (launch.actions & SLVI_AWAIT)
        await_flags(launch.signals, progress, step, ticks_per_second);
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
