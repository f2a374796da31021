#include "formats.h"

bool npy_open(image *source)
{
    return image_fail(source, "%s: .npy files cannot be read yet", source->path);
}
