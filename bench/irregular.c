#include "irregular.h"

#include <math.h>
#include <stdlib.h>

enum { OWNED_PER_GHOST = 4, MOST_NEIGHBOURS = 6 };

static int neighbours(void)
{
    return cli_nranks() > MOST_NEIGHBOURS ? MOST_NEIGHBOURS : cli_nranks() > 1 ? cli_nranks() - 1 : 1;
}

/* One index from each group of four, so that none repeats. Ranks that follow each other may want the same. */
static int64_t needed_by(int rank, int64_t ghost, int64_t nghosts)
{
    const int64_t which = ghost * neighbours() / nghosts, owner = (rank + 1 + which) % cli_nranks();
    const int64_t place = ghost - (which * nghosts + neighbours() - 1) / neighbours();
    return (owner * nghosts + place) * OWNED_PER_GHOST +
           (int64_t)(cli_hash((uint64_t)rank << 40, (uint64_t)ghost) % OWNED_PER_GHOST);
}

static void pass(void *argument)
{
    const passage *way = argument;
    SLV_CHECK(slv_exchange(way->state, slv_field(way->load->field), way->load->stream));
}

static void verify(action method)
{
    const passage *way = method.state;
    const irregular *load = way->load;
    const int64_t first = cli_rank() * load->nowned, block = load->block,
                  count = (load->nowned + load->nghosts) * block;
    double *values = cli_calloc(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = i < load->nowned * block ? (double)(first * block + i) : 0.5;
    SLV_CHECK(slv_memcpy(load->field, values, (size_t)count * sizeof *values, load->stream));
    SLV_CHECK(slv_stream_sync(load->stream));
    method.run(method.state);
    cli_download(values, load->field, (size_t)count * sizeof *values, load->stream);
    for (int back = 1; way->reverse && back <= neighbours(); back++)
        for (int64_t i = 0; i < load->nghosts * block; i++) {
            const int64_t place =
                needed_by((cli_rank() + cli_nranks() - back) % cli_nranks(), i / block, load->nghosts) -
                first;
            if (place >= 0 && place < load->nowned)
                values[place * block + i % block] -= 0.5;
        }
    int64_t errors = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t ghost = i / block - load->nowned;
        errors += values[i] != (ghost < 0      ? (double)(first * block + i)
                                : way->reverse ? 0.5
                                               : (double)(load->needed[ghost] * block + i % block));
    }
    cli_require(errors == 0, "an irregular exchange left %lld wrong values on rank %d", (long long)errors,
                cli_rank());
    free(values);
}

void irregular_time(slv_context *context, int64_t nghosts, int block, const bool *wanted, double budget,
                    double us[2][2])
{
    slv_device *device = slv_context_device(context);
    irregular load = {
        context, NULL, OWNED_PER_GHOST * nghosts, nghosts, block, cli_calloc(nghosts, sizeof(int64_t)), NULL};
    for (int64_t g = 0; g < nghosts; g++)
        load.needed[g] = needed_by(cli_rank(), g, nghosts);
    cli_require_ok(slv_stream_create(device, SLV_PRIORITY_NORMAL, &load.stream));
    load.field = cli_upload(device, NULL, (size_t)((load.nowned + nghosts) * block) * sizeof(double));
    slv_ghosts_spec spec =
        slv_ghosts_spec_for_range(cli_rank() * load.nowned, load.nowned, slv_indices64(load.needed, nghosts));
    spec.block = block;
    slv_pattern *pattern = NULL;
    slv_plan *plans[2] = {NULL, NULL};
    cli_require_ok(slv_pattern_ghosts(context, &spec, &pattern));
    cli_require_ok(slv_plan_create(pattern, SLV_F64, 1, &plans[0]));
    cli_require_ok(slv_plan_reverse(plans[0], SLV_SUM, &plans[1]));
    for (int reverse = 0; reverse < 2; reverse++) {
        passage ours = {&load, reverse, plans[reverse]};
        action methods[2] = {{.run = pass, .state = wanted[0] ? &ours : NULL}};
#ifdef WITH_PETSC
        passage theirs = {&load, reverse, wanted[1] ? petsc_open_irregular(&load) : NULL};
        methods[1] = (action){.run = petsc_pass, .state = theirs.state ? &theirs : NULL};
#endif
        timing_in_turns(methods, 2, budget, us[reverse]);
        for (int m = 0; m < 2; m++)
            if (methods[m].state)
                verify(methods[m]);
#ifdef WITH_PETSC
        petsc_close(theirs.state);
#endif
        SLV_CHECK(slv_plan_destroy(plans[reverse]));
    }
    slv_pattern_destroy(pattern);
    SLV_CHECK(slv_free(device, load.field));
    SLV_CHECK(slv_stream_destroy(load.stream));
    free(load.needed);
}

/* Each rank owns as many indices as it needs. */
double irregular_time_set_up(slv_context *context, int64_t nghosts)
{
    int64_t *owned = cli_calloc(nghosts, sizeof *owned), *needed = cli_calloc(nghosts, sizeof *needed);
    for (int64_t g = 0; g < nghosts; g++) {
        const uint64_t other =
            cli_hash((uint64_t)cli_rank() << 40, (uint64_t)g) % (uint64_t)(nghosts * cli_nranks());
        owned[g] = (int64_t)cli_hash(0, (uint64_t)(cli_rank() * nghosts + g));
        needed[g] = (int64_t)cli_hash(0, other);
    }
    const slv_ghosts_spec spec =
        slv_ghosts_spec_for(slv_indices64(owned, nghosts), slv_indices64(needed, nghosts));
    double seconds[3];
    for (int i = 0; i < CLI_COUNT(seconds); i++) {
        slv_pattern *pattern = NULL;
        cli_barrier();
        seconds[i] = -MPI_Wtime();
        cli_require_ok(slv_pattern_ghosts(context, &spec, &pattern));
        seconds[i] += MPI_Wtime();
        slv_pattern_destroy(pattern);
    }
    cli_reduce(seconds, CLI_COUNT(seconds), MPI_DOUBLE, MPI_MAX);
    free(needed);
    free(owned);
    return 1e6 * fmax(fmin(seconds[0], seconds[1]), fmin(fmax(seconds[0], seconds[1]), seconds[2]));
}
