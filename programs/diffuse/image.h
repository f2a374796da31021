/* An image file: raw bytes, x fastest; or a TIFF stack, with a page for each z. */
#ifndef IMAGE_H
#define IMAGE_H

#include "cli/cli.h"

enum { IMAGE_VALUES = 1 << 16, IMAGE_MAX_SIDE = 32768 };

typedef struct image {
    const char *path;
    int64_t size[3];
    int file;
    struct tiff_stack *stack; /* NULL for a raw file. */
    char trouble[512];        /* Why the last read failed. */
} image;

/* Collective. `size` may be NULL for a TIFF stack. */
void image_open(const char *path, const int64_t *size, image *source);

/* Local. Reads a box that is one cell thick along z into `values`, x fastest. */
bool image_read(image *source, slv_box plane, uint16_t *values);

void image_close(image *source);

/* Collective. Given how many of this rank's cells have each value, lists the image's values. It refuses one
 * that is not segmented, or whose pores it cannot tell. A negative `pore_value` means any but 0. */
void image_judge(const int64_t *histogram, int pore_value);

/* The same three for a TIFF stack. */
void tiff_open(image *source);
bool tiff_read(image *source, slv_box plane, uint16_t *values);
void tiff_close(image *source);

#endif
