#include "context/context.h"

#include <stdio.h>

/* The waits are in nanoseconds. Then come the messages and the bytes of each transport. */
enum { EXCHANGES, HOST_WAIT, DEVICE_WAIT, TRAFFIC, FIGURES = TRAFFIC + 2 * SLVI_TRANSPORTS };

typedef struct slvi_account {
    slv_plan *plan; /* NULL once it is destroyed. */
    char name[64];
    int64_t figures[FIGURES];
} slvi_account;

static void update(slvi_account *account)
{
    const slv_plan_stats *stats;
    if (!account->plan || slv_plan_statistics(account->plan, &stats) != SLV_OK)
        return;
    account->figures[EXCHANGES] = stats->exchanges;
    account->figures[HOST_WAIT] = (int64_t)(1e9 * stats->host_wait);
    account->figures[DEVICE_WAIT] = (int64_t)(1e9 * stats->device_wait);
    for (int t = 0; t < SLVI_TRANSPORTS; t++) {
        account->figures[TRAFFIC + 2 * t] = stats->sent[t].messages;
        account->figures[TRAFFIC + 2 * t + 1] = stats->sent[t].bytes;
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

static slv_status report(const slvi_comm *comm, slvi_account *account)
{
    enum { LEAST, SUM, MOST };
    const MPI_Op operations[] = {[LEAST] = MPI_MIN, [SUM] = MPI_SUM, [MOST] = MPI_MAX};
    int64_t all[SLVI_COUNT(operations)][FIGURES];
    update(account);
    for (int i = 0; i < SLVI_COUNT(operations); i++) {
        memcpy(all[i], account->figures, sizeof all[i]);
        SLVI_TRY(slvi_comm_allreduce(comm, all[i], FIGURES, operations[i]));
    }
    if (comm->rank != 0 || all[MOST][EXCHANGES] == 0)
        return SLV_OK;
    fprintf(stderr, "selvage: plan %-19s %16s %16s %16s\n", account->name, "minimum", "mean", "maximum");
    for (int figure = 0; figure < FIGURES; figure++)
        if (figure < TRAFFIC || all[MOST][figure] > 0)
            print_figure(figure, (double)all[LEAST][figure], (double)all[SUM][figure] / comm->size,
                         (double)all[MOST][figure]);
    return SLV_OK;
}

static void report_all(void *argument)
{
    slvi_ledger *ledger = argument;
    for (int64_t i = 0; i < ledger->count; i++)
        if (report(ledger->comm, &ledger->accounts[i]) != SLV_OK)
            return;
}

slv_status slvi_ledger_open(slvi_ledger *ledger, const slvi_comm *comm)
{
    ledger->comm = comm;
    return comm->serial ? SLV_OK : slvi_hook_add(&ledger->at_finalize, report_all, ledger);
}

slv_status slvi_ledger_add(slvi_ledger *ledger, slv_plan *plan)
{
    if (!ledger->comm)
        return SLV_OK;
    SLVI_TRY(slvi_agree(ledger->comm, slvi_grow(&ledger->accounts, ledger->count, sizeof(slvi_account))));
    slvi_account *account = &ledger->accounts[ledger->count++];
    *account = (slvi_account){.plan = plan};
    slvi_append(account->name, sizeof account->name, "%s", slv_plan_describe(plan)->name);
    return SLV_OK;
}

void slvi_ledger_settle(slvi_ledger *ledger, const slv_plan *plan)
{
    for (int64_t i = ledger->count - 1; i >= 0; i--)
        if (ledger->accounts[i].plan == plan) {
            update(&ledger->accounts[i]);
            ledger->accounts[i].plan = NULL;
            return;
        }
}

void slvi_ledger_close(slvi_ledger *ledger)
{
    if (ledger->comm && (ledger->comm->serial || ledger->at_finalize.call))
        report_all(ledger);
    slvi_ledger_free(ledger);
}

void slvi_ledger_free(slvi_ledger *ledger)
{
    slvi_hook_remove(&ledger->at_finalize);
    free(ledger->accounts);
    *ledger = (slvi_ledger){0};
}
