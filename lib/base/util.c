#include "base/util.h"

#include <sys/mman.h>
#include <time.h>

enum { FIRST_CAPACITY = 8, HUGE_PAGE = 2 << 20 };

static void *out_of_memory(int64_t count, size_t size)
{
    slvi_error_set("out of host memory for %" PRId64 " items of %zu bytes", count, size);
    return NULL;
}

void *slvi_calloc(int64_t count, size_t size)
{
    void *memory = calloc((size_t)slvi_max(count, 1), size);
    if (!memory)
        return out_of_memory(count, size);
    /* A large pattern's tables are touched at random, so they ask for huge pages. */
    const size_t bytes = (size_t)count * size, skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (count > 0 && bytes >= 2 * (size_t)HUGE_PAGE)
        madvise((char *)memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

slv_status slvi_grow(void *array_address, int64_t count, size_t size)
{
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return SLV_OK;
    int64_t capacity = slvi_max(2 * count, FIRST_CAPACITY);
    void *array;
    memcpy(&array, array_address, sizeof array);
    array = realloc(array, (size_t)capacity * size);
    if (!array) {
        out_of_memory(capacity, size);
        return SLV_ERR_MEMORY;
    }
    memcpy(array_address, &array, sizeof array);
    return SLV_OK;
}

slv_status slvi_read_sized(const void *given, const char *type, size_t size, void *copy)
{
    memset(copy, 0, size);
    if (!given)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the %s is NULL", type);
    size_t given_size = *(const size_t *)given;
    if (given_size <= sizeof given_size || given_size > size)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "the %s gives its size as %zu, not %zu: start from the function that fills in its "
                         "defaults, and use a library as new as the headers",
                         type, given_size, size);
    memcpy(copy, given, given_size);
    return SLV_OK;
}

double slvi_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
