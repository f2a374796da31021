#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* More values than any segmentation has phases. */
enum { MAX_PHASES = 32 };

#define SIZE_FORMAT "%" PRId64 ",%" PRId64 ",%" PRId64

static bool starts_with(const image *source, const char *magic, size_t length)
{
    char head[8];
    return pread(source->file, head, length, 0) == (ssize_t)length && memcmp(head, magic, length) == 0;
}

static bool is_tiff(const image *source)
{
    return starts_with(source, "II*\0", 4) || starts_with(source, "MM\0*", 4) ||
           starts_with(source, "II+\0", 4) || starts_with(source, "MM\0+", 4);
}

static void check_raw(image *source, const int64_t *size, int64_t bytes)
{
    const char *path = source->path;
    const char *archive = starts_with(source, "PK\3\4", 4)       ? "zip"
                          : starts_with(source, "\3757zXZ", 5)   ? "xz"
                          : starts_with(source, "\37\213\10", 3) ? "gzip"
                          : starts_with(source, "BZh", 3)        ? "bzip2"
                                                                 : NULL;
    const int64_t cells = size ? size[0] * size[1] * size[2] : -1;
    cli_require(!archive || bytes == cells, "%s is compressed with %s: unpack it first", path, archive);
    cli_require(size, "%s is not a TIFF stack, so it needs --size: raw bytes do not hold their shape", path);
    if (size)
        memcpy(source->size, size, sizeof source->size);
    cli_require(bytes == cells,
                "%s has %" PRId64 " bytes, but --size " SIZE_FORMAT " needs %" PRId64
                ": a raw image is one byte a cell, with no header",
                path, bytes, source->size[0], source->size[1], source->size[2], cells);
}

void image_open(const char *path, const int64_t *size, image *source)
{
    *source = (image){.path = path, .file = open(path, O_RDONLY | O_NONBLOCK)};
    struct stat facts = {0};
    const bool opened = source->file >= 0 && fstat(source->file, &facts) == 0;
    cli_require(opened, "cannot open %s: %s", path, strerror(errno));
    cli_require(!S_ISDIR(facts.st_mode),
                "%s is a folder: join its slices into one TIFF stack, as tiffcp does", path);
    cli_require(S_ISREG(facts.st_mode),
                "%s is not a regular file, which each rank needs to read its own part", path);
    if (!is_tiff(source)) {
        check_raw(source, size, facts.st_size);
        return;
    }
    tiff_open(source);
    const int64_t *found = source->size;
    cli_require(!size || memcmp(size, found, sizeof source->size) == 0,
                "%s has " SIZE_FORMAT " cells, which is not --size; --crop takes a part", path, found[0],
                found[1], found[2]);
}

bool image_read(image *source, slv_box plane, uint16_t *values)
{
    if (source->stack)
        return tiff_read(source, plane, values);
    const int64_t width = plane.hi[0] - plane.lo[0];
    uint8_t row[IMAGE_MAX_SIDE];
    for (int64_t y = plane.lo[1]; y < plane.hi[1]; y++) {
        const off_t start = plane.lo[0] + source->size[0] * (y + source->size[1] * plane.lo[2]);
        errno = 0;
        if (pread(source->file, row, (size_t)width, start) != width) {
            snprintf(source->trouble, sizeof source->trouble, "%s",
                     errno ? strerror(errno) : "it has become shorter");
            return false;
        }
        for (int64_t x = 0; x < width; x++)
            *values++ = row[x];
    }
    return true;
}

void image_close(image *source)
{
    if (source->stack)
        tiff_close(source);
    close(source->file);
}

void image_judge(const int64_t *histogram, int pore_value)
{
    int64_t *counts = cli_calloc(IMAGE_VALUES, sizeof *counts), cells = 0;
    memcpy(counts, histogram, IMAGE_VALUES * sizeof *counts);
    cli_reduce(counts, IMAGE_VALUES, MPI_INT64_T, MPI_SUM);
    int distinct = 0, least = 0, most = 0;
    for (int value = 0; value < IMAGE_VALUES; value++) {
        if (counts[value] == 0)
            continue;
        least = distinct++ ? least : value;
        most = value;
        cells += counts[value];
    }
    cli_require(distinct <= MAX_PHASES,
                "the image is not segmented: it has %d different values, from %d to %d; threshold it first",
                distinct, least, most);

    char found[MAX_PHASES * 32] = "";
    for (int value = least; value <= most; value++)
        if (counts[value] > 0)
            snprintf(found + strlen(found), sizeof found - strlen(found), "%s%d (%.3g%%)", *found ? ", " : "",
                     value, 100 * (double)counts[value] / (double)cells);
    cli_require(pore_value < 0 || counts[pore_value] > 0, "--pore %d matches none of the image's values: %s",
                pore_value, found);
    cli_require(pore_value >= 0 || (most > 0 && (least == 0 || distinct == 1)),
                "--pore must say which of the image's values is pore: %s", found);
    if (pore_value < 0)
        cli_print("values: %s; pore is any but 0\n", found);
    else
        cli_print("values: %s; pore is %d\n", found, pore_value);
    free(counts);
}
