/* Strict ordering: work runs when something that the host waits for depends on it, and no sooner;
 * or, given a seed, at random moments that the ordering rules allow. */
#include "base/util.h"
#include "device/strict.h"

/* Like a GPU's, a queue is finite: a host that runs too far ahead is held up. */
enum { MAX_DEPTH = 1024 };

void slvi_strict_release(slvi_strict_mark *mark)
{
    if (mark && --mark->references == 0)
        free(mark);
}

static void run_head(slvi_strict *strict, slvi_strict_queue *queue)
{
    slvi_strict_work *work = queue->head;
    if (work->kind == SLVI_STRICT_COPY) /* NOLINT: a queue that anything waits for is not empty */
        memcpy(work->to, work->from, work->bytes);
    else if (work->kind == SLVI_STRICT_FILL)
        memset(work->to, work->byte, work->bytes);
    else if (work->kind == SLVI_STRICT_CALL)
        work->function(work->arguments);
    else if (work->kind == SLVI_STRICT_RUN)
        slvi_cpu_run((const slvi_launch *)work->arguments, strict->device);
    else if (work->kind == SLVI_STRICT_MARK) {
        work->mark->queue = NULL;
        work->mark->time = slvi_now();
    }
    queue->head = work->next;
    queue->depth--;
    slvi_strict_release(work->mark);
    free(work);
}

/* The queue that the head of this one is waiting for, if any. */
static slvi_strict_queue *held_by(const slvi_strict_queue *queue)
{
    return queue->head && queue->head->kind == SLVI_STRICT_WAIT ? queue->head->mark->queue : NULL;
}

static bool held_by_peer(const slvi_strict_queue *queue)
{
    const slvi_launch *launch = (const slvi_launch *)queue->head->arguments;
    if (queue->head->kind != SLVI_STRICT_RUN || !(launch->actions & SLVI_WAIT_FOR_SIGNALS))
        return false;
    for (int signal = 0; signal < slvi_signal_count(&launch->signals); signal++)
        if (!slvi_cpu_arrived(&launch->signals, signal))
            return !launch->signals.counters->failed;
    return false;
}

static bool coin(slvi_strict *strict)
{
    strict->random = slvi_mix(strict->random, 0) | 1;
    return strict->random >> 63;
}

static void run_some_at_random(slvi_strict *strict)
{
    while (strict->random && coin(strict))
        for (slvi_strict_queue *queue = strict->queues; queue; queue = queue->next)
            if (queue->head && coin(strict) && !held_by(queue) && !held_by_peer(queue))
                run_head(strict, queue);
}

/* Runs one piece of work that the head of `queue` needs, or that head itself. */
static bool step_towards(slvi_strict *strict, slvi_strict_queue *queue, bool may_block)
{
    while (held_by(queue))
        queue = held_by(queue);
    if (!may_block && held_by_peer(queue))
        return false;
    run_head(strict, queue);
    return true;
}

void slvi_strict_advance(slvi_strict *strict, slvi_strict_queue *queue, const slvi_strict_mark *mark,
                         bool may_block)
{
    if (!queue || !queue->head)
        return;
    slvi_strict_expose(strict, true);
    do
        run_some_at_random(strict);
    while (queue->head && (!mark || mark->queue) && step_towards(strict, queue, may_block));
    slvi_strict_expose(strict, false);
}

slv_status slvi_strict_submit(slv_stream *stream, const slvi_strict_work *work, const void *arguments)
{
    slvi_strict *strict = stream->device->state;
    slvi_strict_queue *own = stream->handle, *queue = own->recording ? own->recording : own;
    slvi_strict_work *queued = slvi_calloc(1, sizeof *work + (arguments ? work->bytes : 0));
    if (!queued)
        return SLV_ERR_MEMORY;
    *queued = *work;
    queued->next = NULL;
    if (arguments)
        memcpy(queued->arguments, arguments, work->bytes);
    if (work->mark)
        work->mark->references++;
    *(queue->head ? &queue->tail->next : &queue->head) = queued;
    queue->tail = queued;
    queue->depth++;

    if (queue == own && (queue->depth > MAX_DEPTH || (strict->random && coin(strict)))) {
        slvi_strict_expose(strict, true);
        while (queue->depth > MAX_DEPTH)
            step_towards(strict, queue, true);
        run_some_at_random(strict);
        slvi_strict_expose(strict, false);
    }
    return SLV_OK;
}
