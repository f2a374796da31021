/* An image with a file for each z. The files' names differ only in a number, which puts them in order. */
#include "formats.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct slice {
    char *path;
    long number;
} slice;

typedef struct slice_list {
    slice files[IMAGE_MAX_SIDE];
    int count;
    int64_t size[3]; /* Of a raw slice. */
    image_hints hints;
} slice_list;

static void close_slices(image *source)
{
    slice_list *list = source->details;
    for (int i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list);
}

/* A folder's other files, such as a scanner's log, are passed over. So are hidden ones. */
static bool is_a_slice(const char *name, const char *pattern)
{
    if (pattern)
        return fnmatch(pattern, name, FNM_PERIOD) == 0;
    static const char *const patterns[] = {"*.tif", "*.tiff", "*.npy", "*.raw"};
    for (int i = 0; i < CLI_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_PERIOD | FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool list_folder(image *source, DIR *folder, const char *folder_path, const char *pattern)
{
    slice_list *list = source->details;
    const char *separator = folder_path[strlen(folder_path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_a_slice(entry->d_name, pattern))
            continue;
        if (list->count == IMAGE_MAX_SIDE)
            return image_fail(source, "%s has more than %d slices", source->path, IMAGE_MAX_SIDE);
        if (asprintf(&list->files[list->count].path, "%s%s%s", folder_path, separator, entry->d_name) < 0)
            return image_fail(source, "out of memory");
        list->count++;
    }
    return list->count > 0 || image_fail(source, "found no slices in %s; " FORMATS_READ, source->path);
}

static bool list_files(image *source)
{
    const char *path = source->path, *pattern = NULL, *slash = strrchr(path, '/');
    char folder_path[PATH_MAX];
    snprintf(folder_path, sizeof folder_path, "%s", path);
    DIR *folder = opendir(path);
    if (!folder && errno == ENOENT) {
        pattern = slash ? slash + 1 : path;
        snprintf(folder_path, sizeof folder_path, "%.*s", slash ? (int)(pattern - path) : 1,
                 slash ? path : ".");
        folder = opendir(folder_path);
    }
    if (!folder)
        return image_fail(source, "cannot open %s: %s", folder_path, strerror(errno));
    const bool listed = list_folder(source, folder, folder_path, pattern);
    closedir(folder);
    return listed;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const slice *)a)->path, ((const slice *)b)->path);
}

static int compare_numbers(const void *a, const void *b)
{
    const long left = ((const slice *)a)->number, right = ((const slice *)b)->number;
    return left == right ? compare_paths(a, b) : left < right ? -1 : 1;
}

/* The number starts where the names first differ, or at the digits that lead up to there. */
static bool put_in_order(image *source)
{
    slice_list *list = source->details;
    slice *files = list->files;
    qsort(files, (size_t)list->count, sizeof *files, compare_paths);
    const char *first = files[0].path, *last = files[list->count - 1].path;
    size_t start = 0;
    while (first[start] && first[start] == last[start])
        start++;
    while (start > 0 && isdigit((unsigned char)first[start - 1]))
        start--;
    const char *ending = first + start + strspn(first + start, "0123456789");
    for (int i = 0; i < list->count && list->count > 1; i++) {
        char *rest;
        files[i].number = strtol(files[i].path + start, &rest, 10);
        if (!isdigit((unsigned char)files[i].path[start]) || strcmp(rest, ending) != 0)
            return image_fail(source,
                              "the names %s and %s differ in more than one number; choose the slices with a "
                              "pattern in quotes, as in --image 'scan/slice*.tif'",
                              first, i ? files[i].path : last);
    }
    qsort(files, (size_t)list->count, sizeof *files, compare_numbers);
    for (int i = 1; i < list->count; i++)
        if (files[i].number - files[i - 1].number != 1)
            return image_fail(source, "a slice is %s: %s is followed by %s",
                              files[i].number == files[i - 1].number ? "there twice" : "missing",
                              files[i - 1].path, files[i].path);
    return true;
}

/* The first slice gives the image its size and type, and the others must match it. */
static bool open_slice(image *source, int64_t z, image *file)
{
    const slice_list *list = source->details;
    if (!file_open(list->files[z].path, &list->hints, file))
        return image_fail(source, "%s", file->trouble);
    if (file->z_fastest)
        return image_fail(
            source, "%s is in Fortran's order, which a slice may not be; save np.ascontiguousarray() of it",
            file->path);
    if (file->size[2] != 1)
        return image_fail(source, "%s is not one slice, as each file of %s must be", file->path,
                          source->path);
    if (!source->read) {
        memcpy(source->size, (const int64_t[]){file->size[0], file->size[1], list->count},
               sizeof source->size);
        source->type = file->type;
        source->type_is_guessed = file->type_is_guessed;
    }
    if (file->size[0] != source->size[0] || file->size[1] != source->size[1] ||
        file->type.bits != source->type.bits)
        return image_fail(source, "%s differs in size or in bits a cell from %s", file->path,
                          list->files[0].path);
    return true;
}

static bool read_slice(image *source, slv_box plane, int32_t *values)
{
    image file;
    bool good = open_slice(source, plane.lo[2], &file);
    plane.lo[2] = 0;
    plane.hi[2] = 1;
    if (good && !image_read(&file, plane, values))
        good = image_fail(source, "%s", file.trouble);
    image_close(&file);
    return good;
}

bool slices_open(image *source, const image_hints *hints)
{
    slice_list *list = source->details = calloc(1, sizeof *list);
    if (!list)
        return image_fail(source, "out of memory");
    source->close = close_slices;
    if (hints->size)
        memcpy(list->size, (const int64_t[]){hints->size[0], hints->size[1], 1}, sizeof list->size);
    list->hints = (image_hints){hints->size ? list->size : NULL, hints->type, .is_slice = true};
    if (!list_files(source) || !put_in_order(source))
        return false;
    image first;
    const bool opened = open_slice(source, 0, &first);
    image_close(&first);
    source->read = read_slice;
    return opened;
}
