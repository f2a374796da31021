/* The flags by which a launch tells others that it has packed a step, and learns that they have. A flag holds
 * the number of the last such step. C and HIP both read this. */
#ifndef SLVI_SIGNALS_H
#define SLVI_SIGNALS_H

#include <selvage/kernel.h>

/* A plan's counters. They live on the device, so a launch has the same arguments at every step. */
typedef struct slvi_counters {
    uint64_t step; /* The number of packs that have finished. */
    uint32_t tiles_done;
    uint32_t failed; /* A wait timed out, so later launches copy nothing and set no flag. */
    double seconds_waited;
} slvi_counters;

/* Flags are this many words apart, so that each has a cache line to itself. */
#define SLVI_FLAG_WORDS 16

/* A flag with this value says that its writer has failed, and that no further step will come. */
#define SLVI_ABANDONED (UINT64_MAX - 1)

typedef struct slvi_signals {
    slvi_counters *counters;
    uint64_t *const *outgoing; /* For each peer, the address of this rank's flag in that peer's memory. */
    const uint64_t *incoming;  /* Each peer's flag in this rank's memory. */
    /* NULL, or two flags in pinned memory: the one that the progress thread reads, and the one it writes. */
    uint64_t *thread_flags;
    /* In pinned memory: set for each incoming flag that a wait gave up on. The host may also set it, to end a
     * wait. */
    uint32_t *timed_out;
    double timeout;
    int32_t npeers;
} slvi_signals;

/* The incoming flags are the peers', and then the progress thread's, which stands for every MPI message. */
SLV_INLINE int slvi_signal_count(const slvi_signals *signals)
{
    return signals->npeers + (signals->thread_flags ? 1 : 0);
}

SLV_INLINE const uint64_t *slvi_incoming_flag(const slvi_signals *signals, int signal)
{
    return signal < signals->npeers ? signals->incoming + (int64_t)signal * SLVI_FLAG_WORDS
                                    : signals->thread_flags + SLVI_FLAG_WORDS;
}

/* What a launch does, in this order, once it has copied the tiles that peers are waiting for. */
enum {
    SLVI_SIGNAL_PEERS = 1,    /* Count a step, and write its number to each peer's flag. */
    SLVI_SIGNAL_THREAD = 2,   /* Write that number to the flag that the progress thread reads. */
    SLVI_WAIT_FOR_SIGNALS = 4 /* Wait until every incoming flag has reached that number. */
};

/* Which of two buffers a launch uses: a pack runs before its step is counted, and an unpack after. */
SLV_INLINE int64_t slvi_parity(uint64_t step, uint32_t actions)
{
    return (int64_t)((step + (actions & SLVI_SIGNAL_PEERS ? 0 : 1)) & 1);
}

#endif
