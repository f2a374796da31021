/* TIFF stacks. A page is stored in pieces, strips or tiles, and a rank decodes only those that its box meets.
 */
#include "image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>

struct tiff_stack {
    TIFF *tiff;
    uint64_t *pages; /* Where each one's directory is. */
};

/* libtiff's handler has no argument of ours. The first complaint is the cause. */
static char complaint[256];

static void note_complaint(const char *module, const char *format, va_list values)
    __attribute__((format(printf, 2, 0)));
static void note_complaint(const char *module, const char *format, va_list values)
{
    (void)module;
    if (!*complaint)
        vsnprintf(complaint, sizeof complaint, format, values);
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* What keeps the current page from being a slice of the image, or NULL. */
static const char *fault_of_page(const image *source, TIFF *tiff)
{
    const uint16_t bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
    if (short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL) != 1)
        return "is in colour or has an alpha channel; save it as 8-bit grey";
    if (bits > 16 || 16 % bits != 0 || short_tag(tiff, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP)
        return "does not hold integers of 1, 2, 4, 8 or 16 bits; save it as 8-bit grey";
    if (long_tag(tiff, TIFFTAG_IMAGEWIDTH) != source->size[0] ||
        long_tag(tiff, TIFFTAG_IMAGELENGTH) != source->size[1])
        return "differs in size from the first";
    if (source->size[0] > IMAGE_MAX_SIDE || source->size[1] > IMAGE_MAX_SIDE ||
        source->size[2] == IMAGE_MAX_SIDE)
        return "is beyond the limit of 32768 cells along an axis";
    return NULL;
}

/* What ImageJ's description says that the file has, such as "\nimages=". */
static long imagej_count(TIFF *tiff, const char *key)
{
    const char *text = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || strncmp(text, "ImageJ=", 7) != 0)
        return 1;
    text = strstr(text, key);
    return text ? strtol(text + strlen(key), NULL, 10) : 1;
}

void tiff_open(image *source)
{
    const char *path = source->path;
    TIFFSetWarningHandler(NULL);
    TIFFSetErrorHandler(note_complaint);
    TIFF *tiff = TIFFOpen(path, "rm");
    cli_require(tiff, "cannot read %s: %s", path, complaint);
    source->stack = cli_calloc(1, sizeof *source->stack);
    *source->stack = (struct tiff_stack){tiff, cli_calloc(IMAGE_MAX_SIDE, sizeof(uint64_t))};
    source->size[0] = long_tag(tiff, TIFFTAG_IMAGEWIDTH);
    source->size[1] = long_tag(tiff, TIFFTAG_IMAGELENGTH);
    const long promised = imagej_count(tiff, "\nimages="), channels = imagej_count(tiff, "\nchannels=");
    cli_require(channels == 1, "%s has %ld channels; save the segmented one alone", path, channels);
    cli_require(imagej_count(tiff, "\nslices=") == 1 || imagej_count(tiff, "\nframes=") == 1,
                "%s is a series of stacks in time; save one of them alone", path);

    const char *fault = NULL;
    bool whole = true;
    while (whole && !(fault = fault_of_page(source, tiff))) {
        source->stack->pages[source->size[2]++] = TIFFCurrentDirOffset(tiff);
        if (TIFFLastDirectory(tiff))
            break;
        whole = TIFFReadDirectory(tiff);
    }
    cli_require(!fault, "page %" PRId64 " of %s %s", source->size[2] + 1, path, fault);
    cli_require(whole, "%s is cut short or damaged after page %" PRId64 ": %s", path, source->size[2],
                complaint);
    cli_require(promised <= source->size[2],
                "%s lists %" PRId64
                " of its %ld slices, as ImageJ's stacks over 4 GiB do; save it as raw data",
                path, source->size[2], promised);
}

static uint16_t sample_at(const uint8_t *row, int64_t x, int bits)
{
    if (bits == 16) {
        uint16_t value;
        memcpy(&value, &row[2 * x], sizeof value);
        return value;
    }
    return (uint16_t)(row[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1));
}

/* Decodes the piece that has these cells, and copies those of them that are in the plane. */
static bool read_piece(TIFF *tiff, slv_box piece, uint8_t *buffer, slv_box plane, uint16_t *values)
{
    const uint32_t x0 = (uint32_t)piece.lo[0], y0 = (uint32_t)piece.lo[1];
    const bool tiled = TIFFIsTiled(tiff);
    const int bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
    const int64_t row_bytes = tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    if ((tiled ? TIFFReadTile(tiff, buffer, x0, y0, 0, 0)
               : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y0, 0), buffer, -1)) < 0)
        return false;
    for (int64_t y = y0 > plane.lo[1] ? y0 : plane.lo[1]; y < piece.hi[1] && y < plane.hi[1]; y++)
        for (int64_t x = x0 > plane.lo[0] ? x0 : plane.lo[0]; x < piece.hi[0] && x < plane.hi[0]; x++)
            values[(y - plane.lo[1]) * (plane.hi[0] - plane.lo[0]) + x - plane.lo[0]] =
                sample_at(&buffer[(y - y0) * row_bytes], x - x0, bits);
    return true;
}

static bool read_pieces(TIFF *tiff, slv_box plane, uint16_t *values)
{
    const bool tiled = TIFFIsTiled(tiff);
    const int64_t width = long_tag(tiff, tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH),
                  height = long_tag(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    uint8_t *buffer = calloc((size_t)(tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff)), 1);
    bool whole = buffer;
    for (int64_t y = plane.lo[1] / height * height; y < plane.hi[1]; y += height)
        for (int64_t x = plane.lo[0] / width * width; x < plane.hi[0]; x += width)
            whole =
                whole && read_piece(tiff, (slv_box){{x, y}, {x + width, y + height}}, buffer, plane, values);
    free(buffer);
    return whole;
}

bool tiff_read(image *source, slv_box plane, uint16_t *values)
{
    TIFF *tiff = source->stack->tiff;
    *complaint = '\0';
    if (TIFFSetSubDirectory(tiff, source->stack->pages[plane.lo[2]]) && read_pieces(tiff, plane, values))
        return true;
    snprintf(source->trouble, sizeof source->trouble, "page %" PRId64 ": %s", plane.lo[2] + 1,
             *complaint ? complaint : "out of memory");
    return false;
}

void tiff_close(image *source)
{
    TIFFClose(source->stack->tiff);
    free(source->stack->pages);
    free(source->stack);
}
