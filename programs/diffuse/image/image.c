/* Tells the formats apart. */
#include "formats.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum file_kind { TIFF_FILE, NPY_FILE, ARCHIVE, FOREIGN } file_kind;

/* The bytes by which a file shows its format. */
typedef struct signature {
    file_kind kind;
    const char *name, *bytes;
    size_t length;
    off_t offset;
} signature;

#define BYTES(text) text, sizeof(text) - 1

static const signature signatures[] = {
    {TIFF_FILE, "TIFF", BYTES("II*\0"), 0},      {TIFF_FILE, "TIFF", BYTES("MM\0*"), 0},
    {TIFF_FILE, "BigTIFF", BYTES("II+\0"), 0},   {TIFF_FILE, "BigTIFF", BYTES("MM\0+"), 0},
    {NPY_FILE, "NumPy", BYTES("\223NUMPY"), 0},  {ARCHIVE, "zip", BYTES("PK\3\4"), 0},
    {ARCHIVE, "xz", BYTES("\3757zXZ"), 0},       {ARCHIVE, "gzip", BYTES("\37\213\10"), 0},
    {ARCHIVE, "bzip2", BYTES("BZh"), 0},         {FOREIGN, "PNG", BYTES("\211PNG"), 0},
    {FOREIGN, "JPEG", BYTES("\377\330\377"), 0}, {FOREIGN, "GIF", BYTES("GIF8"), 0},
    {FOREIGN, "HDF5", BYTES("\211HDF"), 0},      {FOREIGN, "MATLAB", BYTES("MATLAB"), 0},
    {FOREIGN, "NRRD", BYTES("NRRD"), 0},         {FOREIGN, "VTK", BYTES("# vtk"), 0},
    {FOREIGN, "Amira", BYTES("# AmiraMesh"), 0}, {FOREIGN, "MetaImage", BYTES("ObjectType"), 0},
    {FOREIGN, "DICOM", BYTES("DICM"), 128},      {FOREIGN, "MRC", BYTES("MAP "), 208},
    {FOREIGN, "NIfTI", BYTES("n+1\0"), 344},
};

bool image_fail(image *source, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(source->trouble, sizeof source->trouble, format, values);
    va_end(values);
    return false;
}

/* Whether the file starts as numbers in text do, with or without a header. */
static bool starts_as_text(const image *source)
{
    unsigned char start[512];
    const ssize_t length = pread(source->file, start, sizeof start, 0);
    bool digits = false, gaps = false;
    for (ssize_t i = 0; i < length; i++) {
        if (!isprint(start[i]) && !isspace(start[i]))
            return false;
        digits = digits || isdigit(start[i]);
        gaps = gaps || isspace(start[i]);
    }
    return digits && gaps;
}

static const signature *find_signature(const image *source)
{
    static const signature text = {FOREIGN, "plain text", BYTES(""), 0};
    for (const signature *each = signatures; each < signatures + CLI_COUNT(signatures); each++) {
        char found[16];
        if (pread(source->file, found, each->length, each->offset) == (ssize_t)each->length &&
            memcmp(found, each->bytes, each->length) == 0)
            return each;
    }
    return starts_as_text(source) ? &text : NULL;
}

/* Raw cells may spell a signature by chance, so a file of just the expected length is taken as raw. */
static bool open_by_signature(image *source, const image_hints *hints)
{
    const signature *found = find_signature(source);
    if (found && found->kind == TIFF_FILE)
        return tiff_open(source, hints);
    if (found && found->kind == NPY_FILE)
        return npy_open(source);
    const int64_t *size = hints->size;
    const int64_t cell_bytes = hints->type ? hints->type->bits / 8 : 1;
    if (!found || (size && source->file_bytes == size[0] * size[1] * size[2] * cell_bytes))
        return raw_open(source, hints);
    if (found->kind == ARCHIVE)
        return image_fail(source, "%s is compressed with %s: unpack it first; " FORMATS_READ, source->path,
                          found->name);
    return image_fail(source, "%s is in the %s format; " FORMATS_READ, source->path, found->name);
}

bool file_open(const char *path, const image_hints *hints, image *source)
{
    *source = (image){.path = path, .file = open(path, O_RDONLY | O_NONBLOCK)};
    struct stat facts;
    if (source->file < 0 || fstat(source->file, &facts) != 0)
        return image_fail(source, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(facts.st_mode))
        return image_fail(source, "%s is not a regular file, which each rank needs to read its own part",
                          path);
    if (facts.st_size == 0)
        return image_fail(source, "%s is empty", path);
    source->file_bytes = facts.st_size;
    return open_by_signature(source, hints);
}

bool image_open(const char *path, const image_hints *hints, image *source)
{
    *source = (image){.path = path, .file = -1};
    struct stat facts;
    const bool several = stat(path, &facts) == 0 ? S_ISDIR(facts.st_mode) : strpbrk(path, "*?[") != NULL;
    if (!(several ? slices_open(source, hints) : file_open(path, hints, source)))
        return false;
    int64_t size[3];
    for (int in_file = 0; in_file < 3; in_file++)
        size[image_axis(source, in_file)] = source->size[in_file];
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] < 1 || size[axis] > IMAGE_MAX_SIDE)
            return image_fail(source, "%s has " SIZE_FORMAT " cells; an axis can have from 1 to %d", path,
                              size[0], size[1], size[2], IMAGE_MAX_SIDE);
    if (hints->size && memcmp(hints->size, size, sizeof size) != 0)
        return image_fail(source, "%s has " SIZE_FORMAT " cells, which is not --size; --crop takes a part",
                          path, size[0], size[1], size[2]);
    return true;
}

bool image_read(image *source, slv_box plane, int32_t *values)
{
    return source->read(source, plane, values);
}

void image_close(image *source)
{
    if (source->close)
        source->close(source);
    if (source->file >= 0)
        close(source->file);
}
