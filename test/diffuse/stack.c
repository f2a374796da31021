/* Writes raw bytes as a TIFF stack, in one of the ways that programs do.
 *
 *   selvage-stack RAW NX NY NZ STYLE TIFF */
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

enum { TILE = 16, MAX_SIDE = 64 };

static const struct style {
    const char *name, *mode, *description;
    int bits, samples, compression, rows; /* No rows means tiles. */
} styles[] = {
    {"plain", "w", NULL, 8, 1, COMPRESSION_NONE, MAX_SIDE},
    {"lzw", "w8", NULL, 8, 1, COMPRESSION_LZW, 3},
    {"tiles", "w", NULL, 8, 1, COMPRESSION_ADOBE_DEFLATE, 0},
    {"16-bit", "wb", NULL, 16, 1, COMPRESSION_NONE, 5},
    {"1-bit", "w", NULL, 1, 1, COMPRESSION_CCITTFAX4, 7},
    {"colour", "w", NULL, 8, 3, COMPRESSION_NONE, 1},
    {"imagej", "wb", "ImageJ=1.53t\nimages=9999\nslices=9999\n", 8, 1, COMPRESSION_NONE, 1},
    {"series", "w", "ImageJ=1.53t\nimages=9\nslices=3\nframes=3\n", 8, 1, COMPRESSION_NONE, 1},
};

static void encode(const struct style *style, const unsigned char *cells, int count, unsigned char *row)
{
    memset(row, 0, (count * style->bits * style->samples + 7) / 8);
    for (ptrdiff_t x = 0; x < count; x++) {
        const uint16_t wide = cells[x] * 1000;
        if (style->bits == 1)
            row[x / 8] |= (cells[x] != 0) << (7 - x % 8);
        else if (style->bits == 16)
            memcpy(&row[2 * x], &wide, sizeof wide);
        else
            memset(&row[x * style->samples], cells[x], style->samples);
    }
}

static void write_page(TIFF *tiff, const struct style *style, const unsigned char *cells, int nx, int ny)
{
    unsigned char buffer[TILE * TILE] = {0};
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, nx);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, ny);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, style->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, style->samples);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, style->samples > 1 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, style->compression);
    if (style->description)
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, style->description);
    if (style->rows) {
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, style->rows);
        for (ptrdiff_t y = 0; y < ny; y++) {
            encode(style, &cells[y * nx], nx, buffer);
            TIFFWriteScanline(tiff, buffer, y, 0);
        }
        return;
    }
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, TILE);
    for (int y = 0; y < ny; y += TILE)
        for (int x = 0; x < nx; x += TILE) {
            for (ptrdiff_t row = 0; row < TILE && y + row < ny; row++)
                encode(style, &cells[(y + row) * nx + x], nx - x < TILE ? nx - x : TILE, &buffer[row * TILE]);
            TIFFWriteTile(tiff, buffer, x, y, 0, 0);
        }
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return EXIT_FAILURE;
    const struct style *style = styles;
    while (strcmp(style->name, argv[5]) != 0)
        if (++style == styles + sizeof styles / sizeof *styles)
            return EXIT_FAILURE;
    const int nx = (int)strtol(argv[2], NULL, 10), ny = (int)strtol(argv[3], NULL, 10);
    FILE *raw = fopen(argv[1], "rb");
    TIFF *tiff = TIFFOpen(argv[6], style->mode);
    bool whole = raw && tiff && nx <= MAX_SIDE && ny <= MAX_SIDE;
    for (long z = strtol(argv[4], NULL, 10); whole && z > 0; z--) {
        unsigned char cells[MAX_SIDE * MAX_SIDE];
        whole = fread(cells, nx, ny, raw) == (size_t)ny;
        write_page(tiff, style, cells, nx, ny);
        whole = whole && TIFFWriteDirectory(tiff);
    }
    if (tiff)
        TIFFClose(tiff);
    if (raw)
        fclose(raw);
    return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
