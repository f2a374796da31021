/* Gather and scatter. An attribute travels on its own, so it lands where it is needed, and is on its way to
 * the device while the next is in MPI. */
#include "collective/staging.h"
#include "particles/coupling.h"

/* The particles that a rank both has and holds, which are copied straight between `own` and `held`. */
typedef struct stayers {
    int64_t own_first, held_first, count;
} stayers;

typedef struct leg {
    slv_coupling *coupling;
    slv_stream *callers, *stream; /* The second is of the arrays' device. */
    slvi_crowd crowd;
    stayers home;
} leg;

static int64_t count_before(const slvi_messages *list, int rank, int64_t *of_rank)
{
    int64_t before = 0;
    int i = 0;
    for (; i < list->count && list->items[i].rank != rank; i++)
        before += list->items[i].bytes;
    *of_rank = i < list->count ? list->items[i].bytes : 0;
    return before;
}

static stayers find_stayers(const slvi_trip *trip, int rank)
{
    stayers home = {0};
    home.own_first = count_before(&trip->holders, rank, &home.count);
    home.held_first = count_before(&trip->senders, rank, &home.count);
    return home;
}

static slv_status begin(leg *way, const slv_run *runs, int64_t nruns, slv_attributes used)
{
    slv_coupling *coupling = way->coupling;
    const bool given = way->callers;
    SLVI_TRY(slvi_staging_stream(coupling->context, &way->callers));
    if (given && way->callers->device != coupling->device)
        SLVI_TRY(slv_stream_sync(way->callers));
    way->stream =
        way->callers->device == coupling->device ? way->callers : slv_default_stream(coupling->device);
    SLVI_TRY(slv_event_sync(coupling->uploaded));
    return slvi_crowd_init(coupling, runs, nruns, used, way->callers, &way->crowd);
}

static slv_status reserve_own(const leg *way, slv_attributes chosen)
{
    const size_t count = (size_t)way->crowd.first[way->crowd.nruns];
    for (; chosen; chosen &= chosen - 1) {
        slvi_column *column = &way->coupling->columns[__builtin_ctzll(chosen)];
        SLVI_TRY(slvi_buffer_reserve(&column->own, way->coupling->device, SLV_MEMORY_PINNED,
                                     count * column->wire_bytes));
    }
    return SLV_OK;
}

static slv_status reserve_held(const leg *way, slv_attributes chosen)
{
    slv_coupling *coupling = way->coupling;
    const size_t nheld = (size_t)coupling->trip.nheld;
    bool outgrown = false;
    for (int a = 0; a < coupling->ncolumns; a++)
        outgrown |= coupling->columns[a].held.data &&
                    coupling->columns[a].held.bytes < nheld * coupling->columns[a].wire_bytes;
    if (outgrown) /* The caller's kernels may still be using an array that must be replaced. */
        SLVI_TRY(slv_stream_sync(way->stream));
    for (; chosen; chosen &= chosen - 1) {
        slvi_column *column = &coupling->columns[__builtin_ctzll(chosen)];
        SLVI_TRY(slvi_buffer_reserve(&column->held, coupling->device, SLV_MEMORY_DEVICE,
                                     nheld * column->wire_bytes));
        SLVI_TRY(slvi_buffer_reserve(&column->visitors, coupling->device, SLV_MEMORY_PINNED,
                                     (nheld - (size_t)way->home.count) * column->wire_bytes));
    }
    return SLV_OK;
}

/* Queues a copy between the array and pinned memory: to the device for SLV_SEND. */
static slv_status copy_held(const leg *way, slv_way to, const slvi_column *column, int64_t held_first,
                            char *pinned, int64_t first, int64_t count)
{
    if (count == 0)
        return SLV_OK;
    char *held = column->held.data + (size_t)held_first * column->wire_bytes;
    pinned += (size_t)first * column->wire_bytes;
    return slv_memcpy(to == SLV_SEND ? held : pinned, to == SLV_SEND ? pinned : held,
                      (size_t)count * column->wire_bytes, way->stream);
}

static slv_status copy_stayers(const leg *way, slv_way to, const slvi_column *column)
{
    return copy_held(way, to, column, way->home.held_first, column->own.data, way->home.own_first,
                     way->home.count);
}

static slv_status copy_visitors(const leg *way, slv_way to, const slvi_column *column)
{
    const int64_t before = way->home.held_first, after = before + way->home.count;
    SLVI_TRY(copy_held(way, to, column, 0, column->visitors.data, 0, before));
    return copy_held(way, to, column, after, column->visitors.data, before,
                     way->coupling->trip.nheld - after);
}

/* Turns counts of particles into messages for the other ranks. */
static slv_status address(const slvi_messages *counts, int rank, bool has_stayers, char *data, size_t each,
                          slvi_messages *list)
{
    for (int i = 0; i < counts->count; i++) {
        const slvi_message *message = &counts->items[i];
        if (message->rank != rank)
            SLVI_TRY(slvi_messages_add_view(list, message->rank, message->bytes * (int64_t)each, data));
        if (message->rank != rank || has_stayers)
            data += (size_t)message->bytes * each;
    }
    return SLV_OK;
}

/* A collective step: to the holders for SLV_SEND, and back for SLV_RECV. */
static slv_status carry(const slv_coupling *coupling, slv_status status, slv_way to,
                        const slvi_column *column)
{
    const slvi_comm *comm = &coupling->context->comm;
    slvi_messages own = {0}, visitors = {0};
    if (status == SLV_OK)
        status =
            address(&coupling->trip.holders, comm->rank, true, column->own.data, column->wire_bytes, &own);
    if (status == SLV_OK)
        status = address(&coupling->trip.senders, comm->rank, false, column->visitors.data,
                         column->wire_bytes, &visitors);
    status = to == SLV_SEND ? slvi_exchange_data(comm, status, &own, &visitors)
                            : slvi_exchange_data(comm, status, &visitors, &own);
    free(visitors.items);
    free(own.items);
    return status;
}

static slv_status set_out(leg *way, const slv_run *runs, int64_t nruns, slv_attributes chosen)
{
    slv_coupling *coupling = way->coupling;
    SLVI_TRY(begin(way, runs, nruns, chosen | (coupling->grid ? SLV_ATTRIBUTE(coupling->position) : 0)));
    SLVI_TRY(slvi_route(coupling, &way->crowd, &coupling->trip));
    SLVI_TRY(reserve_own(way, chosen));
    return slvi_pack_particles(coupling, &way->crowd, chosen, coupling->trip.place);
}

static slv_status gather(leg *way, slv_status status, slv_attributes chosen)
{
    slv_coupling *coupling = way->coupling;
    const slvi_comm *comm = &coupling->context->comm;
    slvi_trip *trip = &coupling->trip;
    status = slvi_exchange_sizes(comm, status, &trip->holders, &trip->senders);
    for (int i = 0; i < trip->senders.count; i++)
        trip->nheld += trip->senders.items[i].bytes;
    way->home = find_stayers(trip, comm->rank);
    if (status == SLV_OK)
        status = reserve_held(way, chosen);
    SLVI_TRY(
        slvi_agree_on(comm, status, &(slvi_uniform){"the attributes to gather", (int64_t)chosen, false}, 1));
    for (slv_attributes rest = chosen; rest && status == SLV_OK; rest &= rest - 1)
        status = copy_stayers(way, SLV_SEND, &coupling->columns[__builtin_ctzll(rest)]);
    for (; chosen; chosen &= chosen - 1) {
        const slvi_column *column = &coupling->columns[__builtin_ctzll(chosen)];
        SLVI_TRY(carry(coupling, status, SLV_SEND, column));
        status = copy_visitors(way, SLV_SEND, column);
    }
    return slvi_agree(comm, status == SLV_OK ? slv_event_record(coupling->uploaded, way->stream) : status);
}

slv_status slv_coupling_gather(slv_coupling *coupling, const slv_run *runs, int64_t nruns,
                               slv_attributes chosen, slv_stream *stream)
{
    SLVI_NEED(coupling);
    slvi_trip_free(&coupling->trip);
    leg way = {coupling, .callers = stream};
    const slv_status status = gather(&way, set_out(&way, runs, nruns, chosen), chosen);
    coupling->trip.first = way.crowd.first;
    coupling->trip.nruns = nruns;
    coupling->trip.handed_out = chosen;
    if (status != SLV_OK) {
        if (way.stream)
            slv_stream_sync(way.stream);
        slvi_trip_free(&coupling->trip);
    }
    return status;
}

static slv_status check_unchanged(const slvi_trip *trip, const slvi_crowd *crowd)
{
    if (crowd->nruns != trip->nruns)
        return SLVI_FAIL(SLV_ERR_MISMATCH, "there are %" PRId64 " runs, but %" PRId64 " were gathered",
                         crowd->nruns, trip->nruns);
    for (int64_t r = 0; r < crowd->nruns; r++)
        if (crowd->first[r + 1] != trip->first[r + 1])
            return SLVI_FAIL(SLV_ERR_MISMATCH,
                             "run %" PRId64 " has %" PRId64 " particles, but had %" PRId64
                             " when they were gathered",
                             r, crowd->runs[r].count, trip->first[r + 1] - trip->first[r]);
    return SLV_OK;
}

static slv_status check_results(const slv_coupling *coupling, slv_attributes added, slv_attributes replaced)
{
    for (int a = 0; a < coupling->ncolumns; a++) {
        const char *trouble = NULL;
        if (added & replaced & SLV_ATTRIBUTE(a))
            trouble = "is to be both added and replaced";
        else if (added & SLV_ATTRIBUTE(a) && !slvi_is_number(coupling->columns[a].attribute.type))
            trouble = "is not a number, so it cannot be added";
        else if ((added | replaced) & ~coupling->trip.handed_out & SLV_ATTRIBUTE(a) &&
                 coupling->trip.nheld > 0)
            trouble =
                "has no values: it was not gathered, and slv_coupling_array has not been asked for it since";
        if (trouble)
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "attribute %d %s", a, trouble);
    }
    return SLV_OK;
}

static slv_status set_out_home(leg *way, const slv_run *runs, int64_t nruns, slv_attributes added,
                               slv_attributes replaced)
{
    slv_coupling *coupling = way->coupling;
    const slv_attributes chosen = added | replaced;
    if (!coupling->trip.first)
        return SLVI_FAIL(SLV_ERR_STATE,
                         "there is nothing to scatter until slv_coupling_gather has succeeded");
    SLVI_TRY(begin(way, runs, nruns, chosen));
    SLVI_TRY(check_unchanged(&coupling->trip, &way->crowd));
    SLVI_TRY(check_results(coupling, added, replaced));
    way->home = find_stayers(&coupling->trip, coupling->context->comm.rank);
    SLVI_TRY(reserve_own(way, chosen));
    SLVI_TRY(reserve_held(way, chosen));
    for (slv_attributes rest = chosen; rest; rest &= rest - 1) {
        SLVI_TRY(copy_visitors(way, SLV_RECV, &coupling->columns[__builtin_ctzll(rest)]));
        SLVI_TRY(copy_stayers(way, SLV_RECV, &coupling->columns[__builtin_ctzll(rest)]));
    }
    return slv_stream_sync(way->stream);
}

slv_status slv_coupling_scatter(slv_coupling *coupling, const slv_run *runs, int64_t nruns,
                                slv_attributes added, slv_attributes replaced, slv_stream *stream)
{
    SLVI_NEED(coupling);
    leg way = {coupling, .callers = stream};
    const slvi_uniform uniforms[] = {{"the attributes to add", (int64_t)added, false},
                                     {"the attributes to replace", (int64_t)replaced, false}};
    slv_status status =
        slvi_agree_on(&coupling->context->comm, set_out_home(&way, runs, nruns, added, replaced), uniforms,
                      SLVI_COUNT(uniforms));
    for (slv_attributes rest = added | replaced; rest && status == SLV_OK; rest &= rest - 1)
        status = carry(coupling, SLV_OK, SLV_RECV, &coupling->columns[__builtin_ctzll(rest)]);
    if (status == SLV_OK) {
        slvi_unpack_particles(coupling, &way.crowd, added, replaced);
        status = slvi_agree(&coupling->context->comm,
                            slvi_crowd_store(coupling, &way.crowd, added | replaced, way.callers));
    }
    if (status != SLV_OK && way.stream)
        slv_stream_sync(way.stream); /* A copy may still be queued. */
    free(way.crowd.first);
    return status;
}
