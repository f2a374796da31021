#include "transport/relay.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* Waking a thread takes longer than a small exchange, so it stays awake from one step to the next. */
#define SECONDS_BEFORE_SLEEPING 1e-3

enum { PACKED = 0, DELIVERED = SLVI_FLAG_WORDS, FLAG_BYTES = sizeof(uint64_t[2][SLVI_FLAG_WORDS]) };

typedef struct slvi_courier {
    slv_context *context;
    pthread_t thread;
    pthread_mutex_t lock; /* Over the list, and over each relay's requests and steps. */
    sem_t wake;
    slvi_relay *relays;
    atomic_bool running;
    slvi_hook at_finalize;
} slvi_courier;

struct slvi_relay {
    slvi_relay *next;
    slvi_courier *courier;
    slvi_connections *connections;
    slvi_requests requests;
    uint64_t *flags;                   /* Pinned, with the signals' `missing` after them. */
    void *progress;                    /* If the peer transport has not made one. */
    atomic_ullong expected, delivered; /* Steps, as is the next. */
    uint64_t sent;
    _Atomic slv_status status;
    char fault[SLVI_MESSAGE_BYTES];
};

static void deliver(slvi_relay *relay, uint64_t step)
{
    relay->delivered = step;
    __atomic_store_n(&relay->flags[DELIVERED], step, __ATOMIC_RELEASE);
}

static slv_status advance(slvi_relay *relay)
{
    if (relay->sent == relay->delivered) {
        uint64_t packed = UINT64_MAX;
        packed = __atomic_load_n(&relay->flags[PACKED], __ATOMIC_ACQUIRE); /* order: flag-sends */
        if (packed <= relay->sent)
            return SLV_OK;
        relay->sent++;
        SLVI_TRY(slvi_requests_start(&relay->requests, SLV_RECV));
        SLVI_TRY(slvi_requests_start(&relay->requests, SLV_SEND));
    }
    bool done = true;
    SLVI_TRY(slvi_requests_test(&relay->requests, &done)); /* order: received-before-flag */
    if (done)
        deliver(relay, relay->sent);
    return SLV_OK;
}

bool slvi_relay_is_busy(const slvi_relay *relay)
{
    return relay->delivered < relay->expected;
}

/* Says whether any relay had work in hand. */
static bool go_round(slvi_courier *courier, slv_status entered)
{
    bool busy = false;
    pthread_mutex_lock(&courier->lock);
    for (slvi_relay *relay = courier->relays; relay; relay = relay->next) {
        if (!slvi_relay_is_busy(relay))
            continue;
        busy = true;
        slv_status status = entered == SLV_OK ? advance(relay) : entered;
        if (status != SLV_OK) {
            memcpy(relay->fault, slv_error_message(), sizeof relay->fault);
            relay->status = status;
            deliver(relay, SLVI_ABANDONED);
        }
    }
    pthread_mutex_unlock(&courier->lock);
    return busy;
}

static void *serve(void *argument)
{
    slvi_courier *courier = argument;
    const slv_device *device = courier->context->device;
    const slv_status entered = device->backend->enter ? device->backend->enter(device) : SLV_OK;
    for (double last_busy = 0;; sched_yield()) {
        while (sem_trywait(&courier->wake) == 0)
            last_busy = slvi_now();
        if (!courier->running)
            return NULL;
        if (go_round(courier, entered))
            last_busy = slvi_now();
        else if (slvi_now() - last_busy > SECONDS_BEFORE_SLEEPING)
            sem_wait(&courier->wake);
    }
}

static void stop(slvi_courier *courier)
{
    if (!atomic_exchange(&courier->running, false))
        return;
    sem_post(&courier->wake);
    pthread_join(courier->thread, NULL);
}

/* The host runs ahead of its exchanges, so some may still be queued when it reaches MPI_Finalize. */
static void finish(void *argument)
{
    slvi_courier *courier = argument;
    slvi_backoff backoff = {0};
    stop(courier);
    while (go_round(courier, SLV_OK) && slvi_backoff_pause(&backoff) <= courier->context->info.timeout)
        continue;
}

static void dismiss(slvi_courier *courier)
{
    stop(courier);
    slvi_hook_remove(&courier->at_finalize);
    sem_destroy(&courier->wake);
    pthread_mutex_destroy(&courier->lock);
    courier->context->courier = NULL;
    free(courier);
}

static slv_status hire(slv_context *context)
{
    SLVI_TRY(SLVI_NEW(context->courier, 1));
    slvi_courier *courier = context->courier;
    courier->context = context;
    pthread_mutex_init(&courier->lock, NULL);
    sem_init(&courier->wake, 0, 0);
    courier->running = true;
    const int error = pthread_create(&courier->thread, NULL, serve, courier);
    if (error)
        courier->running = false;
    else
        pthread_setname_np(courier->thread, "selvage");
    slv_status status =
        error ? SLVI_FAIL(SLV_ERR_DEVICE, "cannot start the progress thread: %s", strerror(error))
              : slvi_hook_add(&courier->at_finalize, finish, courier);
    if (status != SLV_OK)
        dismiss(courier);
    return status;
}

static slv_status make_signals(slvi_relay *relay, slvi_connections *connections)
{
    slvi_signals *signals = &connections->signals;
    slv_device *device = connections->layout->device;
    const size_t bytes = FLAG_BYTES + ((size_t)signals->npeers + 1) * sizeof *signals->timed_out;
    SLVI_TRY(slv_alloc(device, SLV_MEMORY_PINNED, bytes, (void **)&relay->flags));
    memset(relay->flags, 0, bytes);
    if (!signals->counters) {
        SLVI_TRY(
            slvi_upload(&(slvi_counters){0}, sizeof(slvi_counters), connections->stream, &relay->progress));
        signals->counters = relay->progress;
    }
    signals->thread_flags = relay->flags;
    signals->timed_out = (uint32_t *)((char *)relay->flags + FLAG_BYTES);
    signals->timeout = connections->layout->context->info.timeout;
    return SLV_OK;
}

slv_status slvi_relay_create(slvi_connections *connections, slvi_relay **made)
{
    slv_context *context = connections->layout->context;
    SLVI_TRY(SLVI_NEW(*made, 1));
    slvi_relay *relay = *made;
    relay->connections = connections;
    relay->requests = connections->requests;
    connections->requests = (slvi_requests){0};
    SLVI_TRY(make_signals(relay, connections));
    if (!context->courier)
        SLVI_TRY(hire(context));
    slvi_courier *courier = relay->courier = context->courier;
    pthread_mutex_lock(&courier->lock);
    relay->next = courier->relays;
    courier->relays = relay;
    pthread_mutex_unlock(&courier->lock);
    return SLV_OK;
}

static void leave_courier(slvi_relay *relay)
{
    slvi_courier *courier = relay->courier;
    pthread_mutex_lock(&courier->lock);
    slvi_relay **link = &courier->relays;
    while (*link != relay)
        link = &(*link)->next;
    *link = relay->next;
    pthread_mutex_unlock(&courier->lock);
    if (!courier->relays)
        dismiss(courier);
}

void slvi_relay_destroy(slvi_relay *relay)
{
    if (!relay)
        return;
    if (relay->courier)
        leave_courier(relay);
    relay->connections->requests = relay->requests;
    slv_free(relay->connections->layout->device, relay->progress);
    slv_free(relay->connections->layout->device, relay->flags);
    free(relay);
}

void slvi_relay_expect(slvi_relay *relay)
{
    relay->expected++;
    sem_post(&relay->courier->wake);
}

void slvi_relay_abandon(slvi_relay *relay)
{
    pthread_mutex_lock(&relay->courier->lock);
    deliver(relay, SLVI_ABANDONED);
    pthread_mutex_unlock(&relay->courier->lock);
}

slv_status slvi_relay_status(const slvi_relay *relay)
{
    const slv_status status = relay->status;
    if (status != SLV_OK)
        memcpy(slvi_error_buffer(), relay->fault, sizeof relay->fault);
    return status;
}

bool slvi_relay_awaits(slvi_relay *relay, int peer)
{
    pthread_mutex_lock(&relay->courier->lock);
    const bool awaits = slv_mpi_is_running() && slvi_requests_await(&relay->requests, peer);
    pthread_mutex_unlock(&relay->courier->lock);
    return awaits;
}
