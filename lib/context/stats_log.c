#include "context/stats_log.h"

#include "context/choice.h"

#include <stdio.h>

/* The waits are in nanoseconds. Then come the messages and the bytes of each transport. */
enum { EXCHANGES, HOST_WAIT, DEVICE_WAIT, TRAFFIC, FIGURES = TRAFFIC + 2 * SLVI_TRANSPORTS };

typedef struct slvi_stats_entry {
    slv_plan *plan; /* NULL once it is destroyed. */
    slvi_stats_reader *read;
    char name[64];
    int64_t figures[FIGURES];
} slvi_stats_entry;

static void update(slvi_stats_entry *entry)
{
    const slv_plan_stats *stats;
    if (!entry->plan || entry->read(entry->plan, &stats) != SLV_OK)
        return;
    entry->figures[EXCHANGES] = stats->exchanges;
    entry->figures[HOST_WAIT] = (int64_t)(1e9 * stats->host_wait);
    entry->figures[DEVICE_WAIT] = (int64_t)(1e9 * stats->device_wait);
    for (int t = 0; t < SLVI_TRANSPORTS; t++) {
        entry->figures[TRAFFIC + 2 * t] = stats->sent[t].messages;
        entry->figures[TRAFFIC + 2 * t + 1] = stats->sent[t].bytes;
    }
}

static void print_figure(int figure, double least, double mean, double most)
{
    static const char *const names[] = {"exchanges", "host wait (s)", "device wait (s)"};
    const bool is_time = figure == HOST_WAIT || figure == DEVICE_WAIT;
    const double unit = is_time ? 1e-9 : 1;
    const int places = is_time ? 6 : 0, traffic = figure - TRAFFIC;
    char name[32] = "";
    if (traffic < 0)
        slvi_append(name, sizeof name, "%s", names[figure]);
    else
        slvi_append(name, sizeof name, "%s %s", slvi_transport_names[traffic / 2],
                    traffic % 2 ? "bytes" : "messages");
    fprintf(stderr, "selvage:   %-22s %16.*f %16.*f %16.*f\n", name, places, unit * least, places,
            unit * mean, places, unit * most);
}

static slv_status report(const slvi_comm *comm, slvi_stats_entry *entry)
{
    enum { LEAST, SUM, MOST };
    const MPI_Op operations[] = {[LEAST] = MPI_MIN, [SUM] = MPI_SUM, [MOST] = MPI_MAX};
    int64_t all[SLVI_COUNT(operations)][FIGURES];
    update(entry);
    for (int i = 0; i < SLVI_COUNT(operations); i++) {
        memcpy(all[i], entry->figures, sizeof all[i]);
        SLVI_TRY(slvi_comm_allreduce(comm, all[i], FIGURES, operations[i]));
    }
    if (comm->rank != 0 || all[MOST][EXCHANGES] == 0)
        return SLV_OK;
    fprintf(stderr, "selvage: plan %-19s %16s %16s %16s\n", entry->name, "minimum", "mean", "maximum");
    for (int figure = 0; figure < FIGURES; figure++)
        if (figure < TRAFFIC || all[MOST][figure] > 0)
            print_figure(figure, (double)all[LEAST][figure], (double)all[SUM][figure] / comm->size,
                         (double)all[MOST][figure]);
    return SLV_OK;
}

static void report_all(void *argument)
{
    slvi_stats_log *log = argument;
    for (int64_t i = 0; i < log->count; i++)
        if (report(log->comm, &log->entries[i]) != SLV_OK)
            return;
}

slv_status slvi_stats_log_open(slvi_stats_log *log, const slvi_comm *comm)
{
    log->comm = comm;
    return comm->serial ? SLV_OK : slvi_hook_add(&log->at_finalize, report_all, log);
}

slv_status slvi_stats_log_add(slvi_stats_log *log, slv_plan *plan, const char *name, slvi_stats_reader *read)
{
    if (!log->comm)
        return SLV_OK;
    SLVI_TRY(slvi_agree(log->comm, slvi_grow(&log->entries, log->count, sizeof(slvi_stats_entry))));
    slvi_stats_entry *entry = &log->entries[log->count++];
    *entry = (slvi_stats_entry){.plan = plan, .read = read};
    slvi_append(entry->name, sizeof entry->name, "%s", name);
    return SLV_OK;
}

void slvi_stats_log_detach(slvi_stats_log *log, const slv_plan *plan)
{
    for (int64_t i = log->count - 1; i >= 0; i--)
        if (log->entries[i].plan == plan) {
            update(&log->entries[i]);
            log->entries[i].plan = NULL;
            return;
        }
}

void slvi_stats_log_close(slvi_stats_log *log)
{
    if (log->comm && (log->comm->serial || log->at_finalize.call))
        report_all(log);
    slvi_stats_log_free(log);
}

void slvi_stats_log_free(slvi_stats_log *log)
{
    slvi_hook_remove(&log->at_finalize);
    free(log->entries);
    *log = (slvi_stats_log){0};
}
