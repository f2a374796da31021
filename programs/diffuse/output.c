#include "output.h"

#include "image/image.h"
#include "progress.h"
#include "save.h"

#include <inttypes.h>
#include <stdlib.h>

/* In place of a species: the array that has 1 in pores and 0 in solid. */
enum { PORE_MASK = -1 };

static uint64_t checksum_of_row(const concentrations *result, int species, int64_t row)
{
    const slv_grid_info *part = result->sample->part;
    const uint8_t *phase = result->sample->phase + rock_row_cell(result->sample, row);
    const int64_t y = part->first[1] + row % part->owned[1], z = part->first[2] + row / part->owned[1];
    const int64_t place =
        ((species * part->cells[2] + z) * part->cells[1] + y) * part->cells[0] + part->first[0];
    double values[IMAGE_MAX_SIDE];
    result->read_row(result->solver, row, values);
    uint64_t sum = 0;
    for (int64_t x = 0; x < part->owned[0]; x++)
        if (phase[x] != SOLID) {
            uint64_t bits;
            memcpy(&bits, &values[x], sizeof bits);
            sum += cli_hash(cli_hash(0, (uint64_t)(place + x)), bits);
        }
    return sum;
}

uint64_t output_checksum(const concentrations *result)
{
    const int64_t nrows = rock_rows(result->sample);
    uint64_t sum = 0;
    for (int species = 0; species < result->nspecies; species++) {
        if (result->select)
            result->select(result->solver, species);
#pragma omp parallel for reduction(+ : sum)
        for (int64_t row = 0; row < nrows; row++)
            sum += checksum_of_row(result, species, row);
    }
    cli_reduce(&sum, 1, MPI_UINT64_T, MPI_SUM);
    return sum;
}

/* The arrays follow each other, each with its length in 8 bytes and then its values. The mask is first. */
static void write_header(FILE *text, const rock *sample, int nspecies)
{
    const int64_t *cells = sample->part->cells, volume = rock_volume(sample);
    char extent[96];
    snprintf(extent, sizeof extent, "0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, cells[0], cells[1], cells[2]);
    fprintf(text,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
            "<ImageData WholeExtent=\"%s\" Origin=\"0 0 0\" Spacing=\"%.15g %.15g %.15g\">\n"
            "<Piece Extent=\"%s\">\n<CellData Scalars=\"species0\">\n"
            "<DataArray Name=\"pore\" type=\"UInt8\" format=\"appended\" offset=\"0\"/>\n",
            __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BigEndian" : "LittleEndian", extent, sample->spacing[0],
            sample->spacing[1], sample->spacing[2], extent);
    for (int k = 0; k < nspecies; k++)
        fprintf(text,
                "<DataArray Name=\"species%d\" type=\"Float64\" format=\"appended\" offset=\"%" PRId64
                "\"/>\n",
                k, 8 + volume + k * (8 + 8 * volume));
    fprintf(text, "</CellData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_");
}

/* One rank's part of a plane across z, on its way to rank 0. */
typedef struct patch {
    int64_t x, y, width, height;
    double values[]; /* Bytes, for the mask. */
} patch;

static size_t value_bytes(int species)
{
    return species == PORE_MASK ? 1 : sizeof(double);
}

/* Returns the patch's size in bytes, which keeps the next patch aligned, or 0 if this rank has none. */
static size_t fill_patch(const concentrations *result, int species, int64_t z, patch *own)
{
    const rock *sample = result->sample;
    const slv_grid_info *part = sample->part;
    if (z < part->first[2] || z >= part->first[2] + part->owned[2] || rock_rows(sample) == 0)
        return 0;
    *own = (patch){part->first[0], part->first[1], part->owned[0], part->owned[1]};
    for (int64_t y = 0; y < own->height; y++) {
        const int64_t row = y + own->height * (z - part->first[2]);
        const uint8_t *phase = sample->phase + rock_row_cell(sample, row);
        if (species != PORE_MASK)
            result->read_row(result->solver, row, own->values + y * own->width);
        for (int64_t x = 0; species == PORE_MASK && x < own->width; x++)
            ((uint8_t *)own->values)[y * own->width + x] = phase[x] != SOLID;
    }
    return sizeof *own + ((size_t)(own->width * own->height) * value_bytes(species) + 7) / 8 * 8;
}

static void join_patches(const slv_inbox_info *patches, size_t size, int64_t width, char *plane)
{
    for (const slv_parcel *parcel = patches->parcels; parcel < patches->parcels + patches->nparcels;
         parcel++) {
        const patch *each = parcel->data;
        for (int64_t y = 0; parcel->bytes > 0 && y < each->height; y++)
            memcpy(plane + (size_t)((each->y + y) * width + each->x) * size,
                   (const char *)each->values + (size_t)(y * each->width) * size, (size_t)each->width * size);
    }
}

/* Rank 0 gathers and writes one plane at a time. */
static void write_array(const concentrations *result, int species, saved_file *file)
{
    const slv_grid_info *part = result->sample->part;
    const size_t size = value_bytes(species);
    const int64_t area = part->cells[0] * part->cells[1];
    const uint64_t bytes = (uint64_t)rock_volume(result->sample) * size;
    save_bytes(file, &bytes, sizeof bytes);
    patch *own = cli_calloc(1, sizeof *own + (size_t)(part->owned[0] * part->owned[1]) * sizeof(double));
    char *plane = cli_calloc(cli_rank() == 0 ? area : 0, size);
    for (int64_t z = 0; z < part->cells[2]; z++) {
        progress_show("writing array %d of %d, plane %" PRId64, species + 2, result->nspecies + 1, z + 1);
        slv_inbox *inbox = NULL;
        const size_t own_bytes = fill_patch(result, species, z, own);
        SLV_CHECK(slv_gather(result->sample->context, own, own_bytes, 0, SLV_MEMORY_HOST, NULL, &inbox));
        join_patches(slv_inbox_describe(inbox), size, part->cells[0], plane);
        save_bytes(file, plane, (size_t)area * size);
        slv_inbox_destroy(inbox);
    }
    free(plane);
    free(own);
}

void output_vti(const concentrations *result, const char *path)
{
    static const char footer[] = "\n</AppendedData>\n</VTKFile>\n";
    saved_file file;
    save_begin(path, &file);
    if (file.stream)
        write_header(file.stream, result->sample, result->nspecies);
    write_array(result, PORE_MASK, &file);
    for (int species = 0; species < result->nspecies; species++) {
        if (result->select)
            result->select(result->solver, species);
        write_array(result, species, &file);
    }
    save_bytes(&file, footer, strlen(footer));
    progress_clear();
    save_finish(&file);
}
