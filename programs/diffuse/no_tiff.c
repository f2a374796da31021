/* Takes the place of tiff.c where there is no libtiff. */
#include "image.h"

void tiff_open(image *source)
{
    cli_require(false,
                "%s is a TIFF file, and this build has no libtiff: install libtiff-dev and configure again",
                source->path);
}

bool tiff_read(image *source, slv_box plane, uint16_t *values) /* NOLINT(readability-non-const-parameter) */
{
    (void)source, (void)plane, (void)values;
    return false;
}

void tiff_close(image *source)
{
    (void)source;
}
