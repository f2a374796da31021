#include "rock.h"

#include <stdlib.h>

static slv_plan *plan_byte_halo(slv_grid *grid)
{
    slv_halo_spec star = slv_halo_spec_for(SLV_STAR_STENCIL);
    slv_pattern *pattern = NULL;
    cli_require_ok(slv_pattern_halo(grid, &star, &pattern));
    slv_group bytes = slv_group_of(pattern, SLV_U8, 1);
    slv_plan_options options = slv_plan_defaults();
    options.name = "image";
    options.memory = SLV_MEMORY_HOST;
    slv_plan *plan = NULL;
    cli_require_ok(slv_plan_create_groups(&bytes, 1, &options, &plan));
    slv_pattern_destroy(pattern);
    return plan;
}

void rock_init(slv_context *context, const slv_grid_spec *box, rock *sample)
{
    *sample = (rock){0};
    cli_require_ok(slv_grid_create(context, box, &sample->grid));
    sample->part = slv_grid_describe(sample->grid);
    sample->ncells = 1;
    for (int a = 0; a < 3; a++) {
        sample->stride[a] = sample->ncells;
        sample->ncells *= sample->part->padded[a];
    }
    sample->pore = cli_calloc(sample->ncells, 1);
}

void rock_share(rock *sample)
{
    for (int64_t cell = 0; cell < sample->ncells; cell++)
        sample->npores += sample->pore[cell];
    sample->most_pores = sample->npores;
    cli_reduce(&sample->most_pores, 1, MPI_INT64_T, MPI_MAX);
    cli_reduce(&sample->npores, 1, MPI_INT64_T, MPI_SUM);
    sample->halo = plan_byte_halo(sample->grid);
    SLV_CHECK(slv_exchange(sample->halo, slv_field(sample->pore), NULL));
}

void rock_all_pores(slv_context *context, const slv_grid_spec *box, rock *sample)
{
    rock_init(context, box, sample);
    const slv_box owned = rock_owned(sample);
    FOR_EACH_CELL (at, owned) {
        sample->pore[rock_cell(sample, at)] = 1;
    }
    rock_share(sample);
}

void rock_free(rock *sample)
{
    free(sample->pore);
    SLV_CHECK(slv_plan_destroy(sample->halo));
    slv_grid_destroy(sample->grid);
}
