/* A ring of ranks whose time loop never synchronises, so that only the library orders its work. Each step
 * stamps the sources, exchanges, and logs what arrived; the log is checked at the end. */
#ifndef RING_H
#define RING_H

#include "harness.h"

typedef enum ring_shape {
    BOTH_WAYS,
    ONE_WAY, /* From even ranks to the next. */
    TO_SELF  /* Each rank's two halves change places. */
} ring_shape;

typedef struct ring {
    ring_shape shape;
    int64_t n; /* A field is n sources for each side, then n ghosts for each. */
    slv_pattern *pattern;
    slv_plan *plan;
    uint64_t *field, *log;
    int steps, salt;
} ring;

slv_pattern *ring_pattern(ring_shape shape, int64_t n);

ring ring_open(const char *transport, ring_shape shape, int64_t n, int steps);
void ring_stamp(const ring *loop, int step, slv_stream *queue);
void ring_log(const ring *loop, int step, slv_stream *queue);

/* Stamp, start, wait, log. */
void ring_step(const ring *loop, int step);

/* A graph of the start and the wait. */
slv_graph *ring_capture(const ring *loop);

/* Checks the log, and frees the ring. */
void ring_close(ring *loop);
void ring_discard(ring *loop);

#endif
