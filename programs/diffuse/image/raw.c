/* Files whose cells lie end to end: raw data, NumPy arrays, and some TIFF stacks. */
#include "formats.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* Whole rows are read together, up to this many bytes at once. */
enum { READ_BYTES = 1 << 20 };

static int64_t row_bytes(const image *source)
{
    return (source->size[0] * source->type.bits + 7) / 8;
}

static bool read_contiguous(image *source, slv_box plane, int32_t *values)
{
    const int64_t pitch = row_bytes(source), width = plane.hi[0] - plane.lo[0], at_once = READ_BYTES / pitch;
    uint8_t *buffer = malloc(READ_BYTES);
    bool good = buffer || image_fail(source, "out of memory");
    for (int64_t y = plane.lo[1]; good && y < plane.hi[1]; y += at_once) {
        const int64_t rows = y + at_once < plane.hi[1] ? at_once : plane.hi[1] - y;
        const off_t start = source->data_offset + pitch * (y + source->size[1] * plane.lo[2]);
        errno = 0;
        if (pread(source->file, buffer, (size_t)(rows * pitch), start) != rows * pitch)
            good = image_fail(source, "cannot read %s: %s", source->path,
                              errno ? strerror(errno) : "it has become shorter");
        for (int64_t row = 0; good && row < rows; row++, values += width)
            good = decode_samples(source, buffer + row * pitch, plane.lo[0], width, values);
    }
    free(buffer);
    return good;
}

bool contiguous_open(image *source, int64_t offset)
{
    source->data_offset = offset;
    source->read = read_contiguous;
    const double needed =
        (double)offset + (double)row_bytes(source) * (double)source->size[1] * (double)source->size[2];
    return needed <= (double)source->file_bytes ||
           image_fail(
               source, "%s is cut short: it has %" PRId64 " bytes, and its " SIZE_FORMAT " cells need %.0f",
               source->path, source->file_bytes, source->size[0], source->size[1], source->size[2], needed);
}

static bool is_named_as_raw(const char *path)
{
    static const char *const endings[] = {".raw", ".bin", ".dat", ".vol", ".img"};
    const char *ending = strrchr(path, '.');
    bool found = !ending || strchr(ending, '/');
    for (int i = 0; !found && i < CLI_COUNT(endings); i++)
        found = strcasecmp(ending, endings[i]) == 0;
    return found;
}

bool raw_open(image *source, const image_hints *hints)
{
    const char *path = source->path;
    const int64_t *size = hints->size, cells = size ? size[0] * size[1] * size[2] : 0;
    source->type_is_guessed = !hints->type && source->file_bytes == 2 * cells;
    source->type = hints->type ? *hints->type : (sample_type){'u', source->type_is_guessed ? 16 : 8, false};
    const int64_t needed = cells * source->type.bits / 8;
    if (source->file_bytes != needed && !hints->type && !is_named_as_raw(path))
        return image_fail(source, "%s is in no format that is known here; " FORMATS_READ, path);
    if (!size)
        return image_fail(
            source,
            "%s has no header that is known here. If it is raw data it needs --size, as raw bytes do not "
            "hold their shape; " FORMATS_READ,
            path);
    memcpy(source->size, size, sizeof source->size);
    if (source->file_bytes != needed)
        return image_fail(source,
                          "%s has %" PRId64 " bytes, but --size " SIZE_FORMAT " needs %" PRId64
                          ": a raw image is one or two bytes a cell, with no header",
                          path, source->file_bytes, size[0], size[1], size[2], needed);
    return contiguous_open(source, 0);
}
