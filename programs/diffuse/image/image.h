/* An image on disk: a TIFF stack, a NumPy array, raw data, or slices in numbered files. */
#ifndef IMAGE_H
#define IMAGE_H

#include "cli/cli.h"

enum { IMAGE_MAX_SIDE = 32768 };

/* A cell's value is a whole number from LEAST_VALUE to MOST_VALUE, whatever type it is stored as. Any above
 * that, such as the labels of very many grains, are all read as LARGE_VALUE. */
enum { LEAST_VALUE = -32768, MOST_VALUE = 65535, LARGE_VALUE, VALUE_COUNT = LARGE_VALUE - LEAST_VALUE + 1 };

typedef struct sample_type {
    char kind; /* As in NumPy: 'u' for unsigned, 'i' for signed, and 'f' for floating point. */
    int bits;
    bool big_endian;
} sample_type;

/* What the user has said, which raw data need. */
typedef struct image_hints {
    const int64_t *size;     /* NULL if it was not given. */
    const sample_type *type; /* The same. */
    bool is_slice;           /* The file is one of several, each with one plane. */
} image_hints;

typedef struct image image;
struct image {
    const char *path;
    int64_t size[3]; /* In the file's order, with the fastest axis first. */
    bool z_fastest;  /* That order is z, y, x, as in a NumPy array in Fortran order. */
    sample_type type;
    bool type_is_guessed; /* From the length of a raw file. */
    const char *doubt;    /* What may be wrong with an image that was opened, to follow its name. Or NULL. */
    char trouble[6144];   /* Why the last call failed, as a whole message. */

    int file;
    int64_t file_bytes;
    int64_t data_offset; /* Where the cells start, if they lie end to end. */
    bool (*read)(image *source, slv_box plane, int32_t *values);
    void (*close)(image *source); /* Frees `details`. It may be NULL. */
    void *details;
};

/* These three are local. After a failure `trouble` says why, and the image must still be closed. `path` is a
 * file, a folder of slices, or a pattern with *, ? or [] that matches slices. */
bool image_open(const char *path, const image_hints *hints, image *source);

/* Reads a box that is one cell thick along the file's slowest axis. */
bool image_read(image *source, slv_box plane, int32_t *values);

void image_close(image *source);

/* Which of x, y and z an axis of the file is. */
static inline int image_axis(const image *source, int in_file)
{
    return source->z_fastest ? 2 - in_file : in_file;
}

#endif
