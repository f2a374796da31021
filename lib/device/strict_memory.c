/* Strict memory: poisoned when new, unreadable outside queued work, and not freed while in use. */
#include "base/util.h"
#include "device/strict.h"

#include <errno.h>
#include <sys/mman.h>

static void protect(const slvi_strict *strict, const slvi_strict_block *block, bool exposed)
{
    if (strict->guarded && block->kind == SLV_MEMORY_DEVICE)
        mprotect(block->start, block->bytes, exposed ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void slvi_strict_expose(const slvi_strict *strict, bool exposed)
{
    for (const slvi_strict_block *block = strict->blocks; block; block = block->next)
        protect(strict, block, exposed);
}

static bool holds(const slvi_strict_block *block, uintptr_t address)
{
    return address - (uintptr_t)block->start < block->bytes;
}

const slvi_strict_block *slvi_strict_block_at(const slvi_strict *strict, const void *pointer)
{
    const slvi_strict_block *block = strict->blocks;
    while (block && !holds(block, (uintptr_t)pointer))
        block = block->next;
    return block;
}

/* Takes over a mapping, and unmaps it on failure. */
static slv_status adopt(slvi_strict *strict, slvi_strict_block value, void **pointer)
{
    slvi_strict_block *block = slvi_calloc(1, sizeof *block);
    if (!block) {
        munmap(value.start, value.bytes);
        return SLV_ERR_MEMORY;
    }
    *block = value;
    block->next = strict->blocks;
    strict->blocks = block;
    protect(strict, block, false);
    *pointer = block->start;
    return SLV_OK;
}

slv_status slvi_strict_alloc(slv_device *device, slv_memory kind, size_t bytes, void **pointer)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return SLVI_FAIL(SLV_ERR_MEMORY, "cannot allocate %zu bytes: %s", bytes, strerror(errno));
    memset(start, SLVI_POISON, bytes);
    return adopt(device->state, (slvi_strict_block){.start = start, .bytes = bytes, .kind = kind}, pointer);
}

slv_status slvi_strict_share(slv_device *device, size_t bytes, void **pointer, slvi_handle *handle)
{
    void *start;
    SLVI_TRY(slvi_shm_create(device, bytes, &start, handle));
    memset(start, SLVI_POISON, bytes);
    slv_status status =
        adopt(device->state, (slvi_strict_block){.start = start, .bytes = bytes, .shared = true}, pointer);
    if (status != SLV_OK)
        slvi_shm_withdraw(handle);
    return status;
}

slv_status slvi_strict_map(slv_device *device, const slvi_handle *handle, void **pointer)
{
    void *start;
    SLVI_TRY(slvi_shm_map(device, handle, &start));
    return adopt(device->state, (slvi_strict_block){.start = start, .bytes = handle->bytes, .shared = true},
                 pointer);
}

void slvi_strict_unmap(slv_device *device, void *pointer, size_t bytes)
{
    slvi_strict_block **link = &((slvi_strict *)device->state)->blocks;
    while ((*link)->start != pointer)
        link = &(*link)->next;
    slvi_strict_block *block = *link;
    *link = block->next;
    munmap(pointer, bytes);
    free(block);
}

slv_status slvi_strict_memory_of(slv_device *device, const void *pointer, slv_memory *kind)
{
    const slvi_strict_block *block = slvi_strict_block_at(device->state, pointer);
    *kind = block ? block->kind : SLV_MEMORY_HOST;
    return SLV_OK;
}

/* Arguments are opaque, so any word in them that points into the block counts as a use. */
static bool mentions(const void *words, size_t bytes, const slvi_strict_block *block)
{
    for (size_t at = 0; at + sizeof(uintptr_t) <= bytes; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        if (holds(block, word))
            return true;
    }
    return false;
}

static const char *use_by(const slvi_strict_work *work, const slvi_strict_block *block)
{
    if (work->kind == SLVI_STRICT_CALL)
        return mentions(work->arguments, work->bytes, block) ? "host function" : NULL;
    if (work->kind == SLVI_STRICT_RUN) {
        const slvi_launch *launch = (const slvi_launch *)work->arguments;
        bool used = mentions(launch->slots, sizeof launch->slots, block) ||
                    mentions(launch->listed, (size_t)launch->nlisted * sizeof *launch->listed, block);
        return used ? "pack or unpack" : NULL;
    }
    return holds(block, (uintptr_t)work->to) || holds(block, (uintptr_t)work->from) ? "copy or memset" : NULL;
}

slv_status slvi_strict_free(slv_device *device, void *pointer)
{
    const slvi_strict *strict = device->state;
    const slvi_strict_block *block = slvi_strict_block_at(strict, pointer);
    if (!block || block->start != pointer || block->shared)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%p is not from slv_alloc on this device, or was freed already",
                         pointer);
    for (const slvi_strict_queue *queue = strict->queues; queue; queue = queue->next)
        for (const slvi_strict_work *work = queue->head; work; work = work->next) {
            const char *user = use_by(work, block);
            if (user)
                return SLVI_FAIL(SLV_ERR_STATE,
                                 "%p is being freed while a queued %s uses it; synchronise its stream first",
                                 pointer, user);
        }
    slvi_strict_unmap(device, pointer, block->bytes);
    return SLV_OK;
}
