/* What the readers of the several formats share. Everything is local, and returns false on failure. */
#ifndef FORMATS_H
#define FORMATS_H

#include "image.h"

#include <inttypes.h>

#define SIZE_FORMAT "%" PRId64 ",%" PRId64 ",%" PRId64
#define FORMATS_READ \
    "the formats that are read are TIFF, NumPy's .npy, 8- or 16-bit raw data with no header (.raw), and a " \
    "folder of numbered slices in one of those"

/* Sets the image's `trouble`, and returns false. */
bool image_fail(image *source, const char *format, ...) CLI_PRINTF(2);

/* Opens one file of any format. */
bool file_open(const char *path, const image_hints *hints, image *source);

/* Each fills in the size, the type and the functions. All but the last are given an open file. */
bool raw_open(image *source, const image_hints *hints);
bool npy_open(image *source);
bool tiff_open(image *source, const image_hints *hints);
bool slices_open(image *source, const image_hints *hints);

/* Makes the image read its cells end to end from `offset`, if the file is long enough for that. */
bool contiguous_open(image *source, int64_t offset);

bool is_readable_type(sample_type type);

/* The bits of a row's sample `i`. Samples of less than a byte start at its highest bit. */
uint64_t bits_at(sample_type type, const uint8_t *row, int64_t i);

/* Converts `count` of a row's samples, from its sample `first`. It refuses one that is not a value. */
bool decode_samples(image *source, const uint8_t *row, int64_t first, int64_t count, int32_t *values);

/* How many planes a TIFF file's description says that it has, or 0 if it does not say. It refuses time
 * points, channels, and axes in another order. */
bool tiff_count_planes(image *source, const char *description, int64_t *planes);

#endif
