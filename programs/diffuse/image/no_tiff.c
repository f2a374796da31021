/* Takes the place of tiff.c where there is no libtiff. */
#include "formats.h"

bool tiff_open(image *source, const image_hints *hints)
{
    (void)hints;
    return image_fail(
        source, "%s is a TIFF file, and this build has no libtiff: install libtiff-dev and configure again",
        source->path);
}
