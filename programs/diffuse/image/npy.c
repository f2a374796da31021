/* NumPy's arrays. The library reads the header; the cells are read here, since only a part may be wanted. */
#include "formats.h"

#include <stdlib.h>

/* Each rank opens files by itself, so it asks in a context of its own. */
static bool inspect(image *source, slv_npy_info *info)
{
    slv_context_options options = slv_context_defaults();
    options.backend = "host";
    slv_context *alone = NULL;
    const bool good = (slv_context_create_serial(&options, &alone) == SLV_OK &&
                       slv_npy_inspect(alone, source->path, info) == SLV_OK) ||
                      image_fail(source, "%s", slv_error_message());
    slv_context_destroy(alone);
    return good;
}

/* From a name such as "<i2": the byte order, the kind and the bytes. */
static sample_type type_named(const char *name)
{
    sample_type type = {name[1], 8 * (int)strtol(name + 2, NULL, 10), name[0] == '>'};
    if (type.kind == 'b')
        type.kind = 'u';
    return type;
}

/* The last three axes are z, y and x. In an array of more, those of length 1 do not count. */
static bool set_size(image *source, const slv_npy_info *info)
{
    int64_t size[3] = {1, 1, 1};
    int axes = 0, spare = info->ndims - 3;
    for (int i = 0; i < info->ndims && axes <= 3; i++) {
        if (spare > 0 && info->shape[i] == 1)
            spare--;
        else if (axes++ < 3)
            memcpy(size, (const int64_t[]){info->shape[i], size[0], size[1]}, sizeof size);
    }
    if (axes < 2 || axes > 3)
        return image_fail(source, "%s has %d %s, but an image has 2 or 3, with no time points or channels",
                          source->path, info->ndims, info->ndims == 1 ? "axis" : "axes");
    if ((size[0] == 3 || size[0] == 4) && size[1] > 4 && size[2] > 4)
        source->doubt = "has so short a last axis that it may hold colours, but that is read as x";
    source->z_fastest = info->fortran_order;
    for (int in_file = 0; in_file < 3; in_file++)
        source->size[in_file] = size[image_axis(source, in_file)];
    return true;
}

bool npy_open(image *source)
{
    slv_npy_info info = {0};
    if (!inspect(source, &info))
        return false;
    source->type = type_named(info.descr);
    if (!is_readable_type(source->type))
        return image_fail(source, "%s holds the type '%s'; save it as booleans or integers", source->path,
                          info.descr);
    return set_size(source, &info) && contiguous_open(source, info.data_offset);
}
