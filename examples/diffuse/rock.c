#include "rock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_image(const char *path, const int64_t *size)
{
    struct stat facts = {0};
    int file = open(path, O_RDONLY | O_NONBLOCK);
    bool opened = file >= 0 && fstat(file, &facts) == 0;
    cli_require(opened, "cannot open %s: %s", path, strerror(errno));
    cli_require(S_ISREG(facts.st_mode),
                "%s is not a regular file, which each rank needs to read its own part", path);
    const int64_t cells = size[0] * size[1] * size[2];
    cli_require(facts.st_size == cells,
                "%s has %" PRId64 " bytes, but --size %" PRId64 ",%" PRId64 ",%" PRId64 " needs %" PRId64
                ": an image is one byte a cell, uncompressed and with no header",
                path, (int64_t)facts.st_size, size[0], size[1], size[2], cells);
    return file;
}

static void read_rows(rock *sample, int file, const char *path, int pore_value)
{
    const slv_grid_info *part = sample->part;
    slv_box rows = rock_owned(sample);
    rows.hi[0] = 1;
    bool whole = true;
    errno = 0;
    FOR_EACH_CELL (at, rows) {
        uint8_t *row = &sample->pore[rock_cell(sample, at)];
        off_t start = part->first[0] +
                      part->cells[0] * (part->first[1] + at[1] + part->cells[1] * (part->first[2] + at[2]));
        whole = whole && pread(file, row, (size_t)part->owned[0], start) == part->owned[0];
        for (int64_t x = 0; x < part->owned[0]; x++)
            row[x] = pore_value < 0 ? row[x] != 0 : row[x] == pore_value;
    }
    cli_require(whole, "cannot read %s: %s", path, errno ? strerror(errno) : "it has become shorter");
}

/* Each box of a coarse lattice holds one sphere, at a place that is hashed from the box's coordinates. */
static bool is_in_a_sphere(const int64_t *cell)
{
    enum { PITCH = 16, RADIUS = 10 };
    const slv_box around = {{-1, -1, -1}, {2, 2, 2}};
    FOR_EACH_CELL (offset, around) {
        int64_t box[3], squared = 0;
        uint64_t hash = 0;
        for (int axis = 0; axis < 3; axis++) {
            box[axis] = cell[axis] / PITCH + offset[axis];
            hash = cli_hash(hash, (uint64_t)box[axis]);
        }
        for (int axis = 0; axis < 3; axis++, hash /= PITCH) {
            int64_t gap = box[axis] * PITCH + (int64_t)(hash % PITCH) - cell[axis];
            squared += gap * gap;
        }
        if (squared < (int64_t)RADIUS * RADIUS)
            return true;
    }
    return false;
}

static void pack_spheres(rock *sample)
{
    const int64_t *first = sample->part->first;
    const slv_box owned = rock_owned(sample);
    FOR_EACH_CELL (at, owned) {
        const int64_t cell[] = {first[0] + at[0], first[1] + at[1], first[2] + at[2]};
        sample->pore[rock_cell(sample, at)] = !is_in_a_sphere(cell);
    }
}

static slv_plan *plan_byte_halo(slv_grid *grid)
{
    slv_halo_spec star = slv_halo_spec_for(SLV_STAR);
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

static void lay_out(slv_context *context, const slv_grid_spec *box, int axis, rock *sample)
{
    *sample = (rock){.axis = axis};
    cli_require_ok(slv_grid_create(context, box, &sample->grid));
    sample->part = slv_grid_describe(sample->grid);
    sample->ncells = 1;
    for (int a = 0; a < 3; a++) {
        sample->stride[a] = sample->ncells;
        sample->ncells *= sample->part->padded[a];
    }
    sample->pore = cli_calloc(sample->ncells, 1);
}

static void count_and_share(rock *sample)
{
    for (int64_t cell = 0; cell < sample->ncells; cell++)
        sample->npores += sample->pore[cell];
    cli_reduce(&sample->npores, 1, MPI_INT64_T, MPI_SUM);
    sample->halo = plan_byte_halo(sample->grid);
    SLV_CHECK(slv_exchange(sample->halo, slv_field(sample->pore), NULL));
}

void rock_load(slv_context *context, const int64_t *size, int axis, const char *path, int pore_value,
               rock *sample)
{
    const int file = path ? open_image(path, size) : -1;
    const slv_grid_spec box = slv_grid_spec_for(3, size);
    lay_out(context, &box, axis, sample);
    if (path) {
        read_rows(sample, file, path, pore_value);
        close(file);
    } else {
        pack_spheres(sample);
    }
    count_and_share(sample);
}

void rock_all_pores(slv_context *context, const slv_grid_spec *box, rock *sample)
{
    lay_out(context, box, 0, sample);
    const slv_box owned = rock_owned(sample);
    FOR_EACH_CELL (at, owned) {
        sample->pore[rock_cell(sample, at)] = 1;
    }
    count_and_share(sample);
}

void rock_free(rock *sample)
{
    free(sample->pore);
    SLV_CHECK(slv_plan_destroy(sample->halo));
    slv_grid_destroy(sample->grid);
}
