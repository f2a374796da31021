#include "save.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The temporary file is in the same folder, under a short name, so any name that is legal can be saved. */
static FILE *open_temporary(saved_file *file, mode_t mode)
{
    const char *slash = strrchr(file->path, '/');
    snprintf(file->temporary, sizeof file->temporary, "%.*s.selvage-XXXXXX",
             slash ? (int)(slash + 1 - file->path) : 0, file->path);
    const int descriptor = mkstemp(file->temporary);
    if (descriptor < 0)
        return NULL;
    fchmod(descriptor, mode);
    return fdopen(descriptor, "w");
}

static FILE *open_stream(saved_file *file)
{
    struct stat facts;
    if (lstat(file->path, &facts) != 0) {
        const mode_t mask = umask(0);
        umask(mask);
        return errno == ENOENT && *file->path ? open_temporary(file, DEFFILEMODE & ~mask) : NULL;
    }
    if (!S_ISREG(facts.st_mode))
        return fopen(file->path, "w");
    return access(file->path, W_OK) == 0 ? open_temporary(file, facts.st_mode & ACCESSPERMS) : NULL;
}

void save_begin(const char *path, saved_file *file)
{
    *file = (saved_file){.path = path};
    file->stream = cli_rank() == 0 ? open_stream(file) : NULL;
    cli_require(file->stream || cli_rank() != 0, "cannot write %s: %s", path, strerror(errno));
}

void save_check(const char *path, const char *input)
{
    struct stat facts, other;
    const bool exists = stat(path, &facts) == 0;
    cli_require(!exists || !input || stat(input, &other) != 0 || facts.st_dev != other.st_dev ||
                    facts.st_ino != other.st_ino,
                "cannot write %s: it is the image", path);
    cli_require(!exists || !S_ISDIR(facts.st_mode), "cannot write %s: it is a folder", path);
    saved_file file = {.path = path};
    int error = 0;
    if (cli_rank() == 0 && exists && lstat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) {
        error = access(path, W_OK) == 0 ? 0 : errno; /* To open it would empty it. */
    } else if (cli_rank() == 0) {
        file.stream = open_stream(&file);
        error = file.stream ? 0 : errno;
    }
    if (file.stream) {
        fclose(file.stream);
        unlink(file.temporary);
    }
    cli_require(!error, "cannot write %s: %s", path, strerror(error));
}

/* Returns 0, or the number of the error. */
static int close_and_rename(saved_file *file)
{
    const bool replaces = *file->temporary;
    errno = 0;
    int error = 0;
    if (fflush(file->stream) != 0 || ferror(file->stream) || (replaces && fsync(fileno(file->stream)) != 0))
        error = errno ? errno : file->error ? file->error : EIO;
    if (fclose(file->stream) != 0 && !error)
        error = errno;
    if (replaces && !error && rename(file->temporary, file->path) != 0)
        error = errno;
    if (replaces && error)
        unlink(file->temporary);
    return error;
}

void save_bytes(saved_file *file, const void *data, size_t bytes)
{
    if (file->stream && !file->error && fwrite(data, 1, bytes, file->stream) != bytes)
        file->error = errno;
}

void save_finish(saved_file *file)
{
    const int error = file->stream ? close_and_rename(file) : 0;
    cli_require(!error, "cannot write %s: %s", file->path, strerror(error));
}
