/* Writes VTK's XML image format, with the arrays appended raw. Each rank writes its own box. */
#include "solver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void require_io(int code, const char *path)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    cli_require(code == MPI_SUCCESS, "cannot write %s: %s", path, text);
}

MPI_File output_open(const char *path)
{
    const char *extension = strrchr(path, '.');
    cli_require(extension && strcmp(extension, ".vti") == 0,
                "--output is %s, but ParaView only opens it under a name that ends in .vti", path);
    MPI_File file = MPI_FILE_NULL;
    require_io(MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file),
               path);
    return file;
}

/* Arrays follow each other: a length of 8 bytes, then the values. The first is the pore mask. */
static int64_t array_offset(int64_t ncells, int array)
{
    return array == 0 ? 0 : 8 + ncells + (array - 1) * (8 + 8 * ncells);
}

static char *make_header(const int64_t *cells, int nspecies)
{
    char *header = NULL, extent[96];
    size_t size;
    FILE *text = open_memstream(&header, &size);
    cli_require(text, "out of memory");
    snprintf(extent, sizeof extent, "0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, cells[0], cells[1], cells[2]);
    fprintf(text,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
            "<ImageData WholeExtent=\"%s\" Origin=\"0 0 0\" Spacing=\"1 1 1\">\n"
            "<Piece Extent=\"%s\">\n<CellData Scalars=\"species0\">\n"
            "<DataArray Name=\"pore\" type=\"UInt8\" format=\"appended\" offset=\"0\"/>\n",
            __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "BigEndian" : "LittleEndian", extent, extent);
    for (int k = 0; k < nspecies; k++)
        fprintf(text,
                "<DataArray Name=\"species%d\" type=\"Float64\" format=\"appended\" offset=\"%" PRId64
                "\"/>\n",
                k, array_offset(cells[0] * cells[1] * cells[2], 1 + k));
    fprintf(text, "</CellData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_");
    fclose(text);
    return header;
}

/* Rank 0 writes. */
static void write_bytes(MPI_File file, const char *path, int64_t at, const void *data, size_t bytes)
{
    require_io(MPI_File_set_view(file, at, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL), path);
    int count = cli_rank() == 0 ? (int)bytes : 0, written;
    MPI_Status status;
    require_io(MPI_File_write_all(file, data, count, MPI_BYTE, &status), path);
    MPI_Get_count(&status, MPI_BYTE, &written);
    cli_require(written == count, "cannot write all of %s: is the disk full?", path);
}

static void write_array(MPI_File file, const char *path, int64_t at, const slv_grid_info *part,
                        const void *values, MPI_Datatype type)
{
    int size, whole[3], owned[3], first[3];
    MPI_Type_size(type, &size);
    const uint64_t bytes = (uint64_t)(part->cells[0] * part->cells[1] * part->cells[2] * size);
    write_bytes(file, path, at, &bytes, sizeof bytes);

    const bool empty = part->owned[0] * part->owned[1] * part->owned[2] == 0;
    for (int axis = 0; axis < 3; axis++) {
        whole[axis] = (int)part->cells[axis];
        owned[axis] = empty ? 1 : (int)part->owned[axis];
        first[axis] = empty ? 0 : (int)part->first[axis];
    }
    MPI_Datatype box, row;
    MPI_Type_create_subarray(3, whole, owned, first, MPI_ORDER_FORTRAN, type, &box);
    MPI_Type_contiguous(owned[0], type, &row);
    MPI_Type_commit(&box);
    MPI_Type_commit(&row);
    require_io(MPI_File_set_view(file, at + (int64_t)sizeof bytes, type, box, "native", MPI_INFO_NULL), path);
    require_io(MPI_File_write_all(file, values, empty ? 0 : owned[1] * owned[2], row, MPI_STATUS_IGNORE),
               path);
    MPI_Type_free(&row);
    MPI_Type_free(&box);
}

void output_write(MPI_File file, const char *path, solver *state)
{
    static const char footer[] = "\n</AppendedData>\n</VTKFile>\n";
    const rock *sample = state->sample;
    const slv_grid_info *part = sample->part;
    const slv_box owned = rock_owned(sample);
    const int64_t ncells = part->cells[0] * part->cells[1] * part->cells[2];
    char *header = make_header(part->cells, state->nspecies);
    const int64_t start = (int64_t)strlen(header);
    require_io(MPI_File_set_size(file, 0), path);
    write_bytes(file, path, 0, header, (size_t)start);

    double *values = cli_calloc(sample->ncells, sizeof *values);
    uint8_t *mask = (uint8_t *)values;
    FOR_EACH_CELL (at, owned)
        *mask++ = sample->pore[rock_cell(sample, at)];
    write_array(file, path, start, part, values, MPI_UINT8_T);
    for (int k = 0; k < state->nspecies; k++) {
        const double *concentration = solver_concentrations(state, k);
        double *value = values;
        FOR_EACH_CELL (at, owned) {
            int64_t site = state->site_of_cell[rock_cell(sample, at)];
            *value++ = site < 0 ? 0 : concentration[site];
        }
        write_array(file, path, start + array_offset(ncells, 1 + k), part, values, MPI_DOUBLE);
    }
    write_bytes(file, path, start + array_offset(ncells, 1 + state->nspecies), footer, strlen(footer));
    require_io(MPI_File_close(&file), path);
    free(values);
    free(header);
}
