/* Files that rank 0 writes. One appears under its name only when it is whole, so a failure leaves what was
 * there before. The collective functions end the job if they fail. */
#ifndef SAVE_H
#define SAVE_H

#include "cli/cli.h"

#include <limits.h>
#include <stdio.h>

typedef struct saved_file {
    FILE *stream; /* NULL on the other ranks. */
    const char *path;
    int error;                     /* Of the first save_bytes() that failed. */
    char temporary[PATH_MAX + 32]; /* Empty for a device, a pipe or a link, which is written in place. */
} saved_file;

/* Finds out before a long run whether the file can be made. It must not be the file `input`, or NULL. */
void save_check(const char *path, const char *input);

void save_begin(const char *path, saved_file *file);

/* Local. It does nothing on the other ranks. Text may also be printed to the stream. */
void save_bytes(saved_file *file, const void *data, size_t bytes);

/* Any write that has failed is reported here. */
void save_finish(saved_file *file);

#endif
