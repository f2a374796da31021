/* A peer opens the owner's anonymous file through /proc. */
#include "device/cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROCESS, DESCRIPTOR, FILE_SYSTEM, INODE };

static slv_status failed(const char *what)
{
    return SLVI_FAIL(SLV_ERR_DEVICE, "cannot %s shared memory: %s", what, strerror(errno));
}

static slv_status map_file(int file, size_t bytes, void **pointer)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return failed("map");
    *pointer = memory;
    return SLV_OK;
}

slv_status slvi_shm_create(slv_device *device SLVI_UNUSED, size_t bytes, void **pointer, slvi_handle *handle)
{
    /* Shared memory counts as a file, and the kernel kills a process that exceeds the limit on their size. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return SLVI_FAIL(SLV_ERR_LIMIT,
                         "%zu bytes of shared memory exceed the limit of %zu on a file's size (ulimit -f)",
                         bytes, (size_t)limit.rlim_cur);
    int file = memfd_create("selvage", MFD_CLOEXEC);
    if (file < 0)
        return failed("create");
    struct stat facts;
    slv_status status = ftruncate(file, (off_t)bytes) == 0 && fstat(file, &facts) == 0
                            ? map_file(file, bytes, pointer)
                            : failed("size");
    if (status == SLV_OK)
        *handle =
            (slvi_handle){bytes, .opaque = {getpid(), file, (int64_t)facts.st_dev, (int64_t)facts.st_ino}};
    else
        close(file);
    return status;
}

void slvi_shm_withdraw(const slvi_handle *handle)
{
    close((int)handle->opaque[DESCRIPTOR]);
}

slv_status slvi_shm_map(slv_device *device SLVI_UNUSED, const slvi_handle *handle, void **pointer)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle->opaque[PROCESS],
             (int)handle->opaque[DESCRIPTOR]);
    struct stat facts;
    if (stat(path, &facts) != 0)
        return failed("find the peer's");
    /* In another PID namespace, the same path is some other process's file. */
    if ((int64_t)facts.st_dev != handle->opaque[FILE_SYSTEM] ||
        (int64_t)facts.st_ino != handle->opaque[INODE])
        return SLVI_FAIL(SLV_ERR_DEVICE, "the peer is in another PID namespace");
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return failed("open the peer's");
    slv_status status = map_file(file, handle->bytes, pointer);
    close(file);
    return status;
}

void slvi_shm_unmap(slv_device *device SLVI_UNUSED, void *pointer, size_t bytes)
{
    munmap(pointer, bytes);
}
