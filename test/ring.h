/* A ring of ranks whose time loop never synchronises, so that only the library orders its work. Each step
 * stamps the sources, exchanges, and logs what arrived. Every ghost of every step is compared with its stamp.
 */
#ifndef RING_H
#define RING_H

#include "harness.h"

typedef enum ring_shape {
    BOTH_WAYS,
    ONE_WAY, /* From even ranks to the next. */
    TO_SELF  /* Each rank's two halves change places. */
} ring_shape;

typedef struct ring_result ring_result;

typedef struct ring {
    int64_t n; /* A field is n sources for each side, then n ghosts for each. */
    slv_pattern *pattern;
    slv_plan *plan;
    uint64_t *field, *log;
    ring_shape shape;
    int steps, salt;
    int log_steps;        /* The log has room for this many steps, and then wraps around. */
    ring_result *results; /* One for each side of each step. */
} ring;

slv_pattern *ring_pattern(ring_shape shape, int64_t n);

ring ring_open(const char *transport, ring_shape shape, int64_t n, int steps);

/* Queues the filling of the sources with a value that tells ring, rank, side and step apart. */
void ring_stamp(const ring *loop, int step, slv_stream *queue);

/* Queues a copy of all the ghosts. Log a ring's steps in order, on one stream. */
void ring_log(const ring *loop, int step, slv_stream *queue);

/* Stamps, starts, waits and logs, on the test's stream. */
void ring_step(const ring *loop, int step);

/* A graph of the start and the wait. */
slv_graph *ring_capture(const ring *loop);

/* Requires every step to have been logged with the right ghosts, and frees the ring. */
void ring_close(ring *loop);

/* Frees the ring without checking it. */
void ring_discard(ring *loop);

#endif
