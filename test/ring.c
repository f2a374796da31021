#include "ring.h"

/* The first and the last element of each side's ghosts. */
enum { SAMPLES = 4 };

static int peer_at(ring_shape shape, int side)
{
    return shape == TO_SELF ? rank : (rank + (side ? 1 : nranks - 1)) % nranks;
}

static bool sends(ring_shape shape, int side)
{
    return shape != ONE_WAY || (side == 1 && rank % 2 == 0 && rank + 1 < nranks);
}

static bool receives(ring_shape shape, int side)
{
    return shape != ONE_WAY || (side == 0 && rank % 2 == 1);
}

static int64_t first_ghost(ring_shape shape, int64_t n, int side)
{
    return (shape == TO_SELF ? side : 2 + side) * n;
}

slv_pattern *ring_pattern(ring_shape shape, int64_t n)
{
    int64_t *offsets = zeros(4 * n, sizeof *offsets);
    for (int64_t i = 0; i < 4 * n; i++) /* Scattered sources make the pack slower than the unpack. */
        offsets[i] = i < 2 * n ? i / n * n + i * 1031 % n : i;
    slv_list sent[2], received[2];
    slv_lists_spec spec = slv_lists_spec_for(4 * n);
    spec.sends = sent;
    spec.recvs = received;
    for (int side = 0; side < 2; side++) {
        if (sends(shape, side))
            sent[spec.nsends++] =
                (slv_list){peer_at(shape, side), side, slv_indices64(offsets + side * n, n)};
        if (receives(shape, side))
            received[spec.nrecvs++] = (slv_list){peer_at(shape, side), 1 - side,
                                                 slv_indices64(offsets + first_ghost(shape, n, side), n)};
    }
    slv_pattern *pattern;
    OK(slv_pattern_lists(context, &spec, &pattern));
    free(offsets);
    return pattern;
}

ring ring_open(const char *transport, ring_shape shape, int64_t n, int steps)
{
    static int rings;
    NOTE("transport %s, shape %d, %" PRId64 " elements", transport ? transport : "auto", shape, n);
    ring loop = {.shape = shape, .n = n, .pattern = ring_pattern(shape, n), .steps = steps, .salt = rings++};
    loop.plan = plan_on(transport, loop.pattern, SLV_U64, 1);
    loop.field = allocate(SLV_MEMORY_DEVICE, 4 * (size_t)n * sizeof(uint64_t));
    loop.log = allocate(SLV_MEMORY_PINNED, (size_t)steps * SAMPLES * sizeof(uint64_t));
    return loop;
}

static int stamp_of(const ring *loop, int sender, int side, int step)
{
    return 1 + (loop->salt * 59 + sender * 34 + side * 17 + step) % 251;
}

void ring_stamp(const ring *loop, int step, slv_stream *queue)
{
    for (int side = 0; side < 2; side++)
        OK(slv_memset(loop->field + side * loop->n, stamp_of(loop, rank, side, step),
                      (size_t)loop->n * sizeof(uint64_t), queue));
}

void ring_log(const ring *loop, int step, slv_stream *queue)
{
    for (int sample = 0; sample < SAMPLES; sample++) {
        int64_t offset = first_ghost(loop->shape, loop->n, sample / 2) + sample % 2 * (loop->n - 1);
        OK(slv_memcpy(&loop->log[step * SAMPLES + sample], loop->field + offset, sizeof(uint64_t), queue));
    }
}

void ring_step(const ring *loop, int step)
{
    ring_stamp(loop, step, stream);
    OK(slv_exchange_start(loop->plan, slv_field(loop->field), stream));
    OK(slv_exchange_wait(loop->plan));
    ring_log(loop, step, stream);
}

slv_graph *ring_capture(const ring *loop)
{
    slv_graph *graph;
    OK(slv_capture_begin(stream));
    OK(slv_exchange_start(loop->plan, slv_field(loop->field), stream));
    OK(slv_exchange_wait(loop->plan));
    OK(slv_capture_end(stream, &graph));
    return graph;
}

void ring_close(ring *loop)
{
    OK(slv_stream_sync(stream));
    for (int i = 0; i < loop->steps * SAMPLES; i++) {
        const int step = i / SAMPLES, side = i % SAMPLES / 2;
        uint64_t expected = UINT64_C(0x0101010101010101) *
                            (unsigned)stamp_of(loop, peer_at(loop->shape, side), 1 - side, step);
        REQUIRE(!receives(loop->shape, side) || loop->log[i] == expected,
                "step %d, side %d: got %016" PRIx64 ", not %016" PRIx64, step, side, loop->log[i], expected);
    }
    ring_discard(loop);
}

void ring_discard(ring *loop)
{
    OK(slv_stream_sync(stream));
    OK(slv_plan_destroy(loop->plan));
    OK(slv_free(device, loop->log));
    OK(slv_free(device, loop->field));
    slv_pattern_destroy(loop->pattern);
}
