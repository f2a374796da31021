/* Runs a launch on the CPU: its copies, and the signals between them. */
#include "base/util.h"
#include "device/cpu.h"

static void signal_peers(const slvi_signals *signals)
{
    uint64_t step = ++signals->counters->step;
    for (int signal = 0; signal < signals->npeers; signal++)
        __atomic_store_n(signals->outgoing[signal], step, __ATOMIC_RELEASE);
}

static uint64_t read_flag(const slvi_signals *signals, int signal)
{
    return __atomic_load_n(slvi_incoming_flag(signals, signal), __ATOMIC_ACQUIRE);
}

bool slvi_cpu_arrived(const slvi_signals *signals, int signal)
{
    return read_flag(signals, signal) >= signals->counters->step;
}

static slv_status is_wait_over(void *signals, bool *all)
{
    *all = true;
    for (int signal = 0; *all && signal < slvi_signal_count(signals); signal++)
        *all = slvi_cpu_arrived(signals, signal) || ((slvi_signals *)signals)->timed_out[signal];
    return SLV_OK;
}

/* As on a GPU, a failure is only noted here, and the plan's next call reports it. */
static void wait_for_signals(const slvi_signals *signals, slvi_progress *progress)
{
    slvi_wait wait = {is_wait_over, (void *)signals, .limit = signals->timeout};
    slvi_progress_wait(progress, &wait);
    for (int signal = 0; signal < slvi_signal_count(signals); signal++)
        if (!slvi_cpu_arrived(signals, signal) || read_flag(signals, signal) == SLVI_ABANDONED)
            signals->timed_out[signal] = signals->counters->failed = 1;
    signals->counters->seconds_waited += wait.seconds;
}

void slvi_cpu_run(const slvi_launch *launch, slv_device *device)
{
    const slvi_counters *counters = launch->signals.counters;
    if (counters && counters->failed)
        return;
    const int threads = device->info.processors;
    const int64_t parity = counters ? slvi_parity(counters->step, launch->actions) : 0;
    slvi_cpu_copy_tiles(launch, 0, launch->program.npeer_tiles, parity, threads);
    if (counters && launch->actions & SLVI_SIGNAL_PEERS)
        signal_peers(&launch->signals);
    if (counters && launch->actions & SLVI_SIGNAL_THREAD)
        __atomic_store_n(launch->signals.thread_flags, counters->step, __ATOMIC_RELEASE);
    slvi_cpu_copy_tiles(launch, launch->program.npeer_tiles, launch->program.ntiles, parity, threads);
    if (counters && launch->actions & SLVI_WAIT_FOR_SIGNALS)
        wait_for_signals(&launch->signals, &device->progress);
}
