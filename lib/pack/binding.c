#include "pack/binding.h"

#include "pack/compile.h"

#include <stdio.h>

slv_status slvi_binding_init(const slvi_message_layout *layout, slvi_binding *binding)
{
    binding->layout = layout;
    int64_t most_fields = 0;
    for (int g = 0; g < layout->ngroups; g++)
        for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
            binding->first_entry[g][way] = binding->nentries;
            binding->nentries += slvi_entries_for(&layout->groups[g], way);
            most_fields = slvi_max(most_fields, slvi_entries_for(&layout->groups[g], way));
        }
    if (binding->nentries == 0)
        return SLV_OK;
    SLVI_TRY(SLVI_NEW(binding->entries, binding->nentries));
    SLVI_TRY(slvi_set_init(&binding->seen, most_fields));
    slvi_table *tables = binding->tables;
    size_t bytes = (size_t)SLVI_COUNT(binding->tables) * (size_t)binding->nentries * sizeof(int64_t);
    SLVI_TRY(slv_alloc(layout->device, SLV_MEMORY_PINNED, bytes, (void **)&tables->pinned));
    SLVI_TRY(slv_alloc(layout->device, SLV_MEMORY_DEVICE, bytes, (void **)&tables->device));
    for (int t = 0; t < SLVI_COUNT(binding->tables); t++) {
        tables[t].pinned = tables->pinned + t * binding->nentries;
        tables[t].device = tables->device + t * binding->nentries;
    }
    for (int t = 0; t < SLVI_TABLES; t++)
        SLVI_TRY(slv_event_create(layout->device, false, &tables[t].uploaded));
    return SLV_OK;
}

void slvi_binding_free(slvi_binding *binding)
{
    if (!binding->layout)
        return;
    for (int t = 0; t < SLVI_TABLES; t++)
        slv_event_destroy(binding->tables[t].uploaded);
    slv_free(binding->layout->device, binding->tables->device);
    slv_free(binding->layout->device, binding->tables->pinned);
    slvi_set_free(&binding->seen);
    free(binding->entries);
}

static slv_status is_reachable(slvi_binding *binding, int64_t address, bool *reachable)
{
    slv_device *device = binding->layout->device;
    *reachable = true;
    if (device->backend->immediate)
        return SLV_OK;
    for (int i = 0; device->info.is_gpu && i < SLVI_COUNT(binding->accepted); i++)
        if (binding->accepted[i] == address)
            return SLV_OK;
    slv_memory kind;
    SLVI_TRY(slv_memory_of(device, (const void *)address, &kind));
    *reachable = kind != SLV_MEMORY_HOST;
    if (*reachable) {
        binding->accepted[binding->next_accepted] = address;
        binding->next_accepted = (binding->next_accepted + 1) % SLVI_COUNT(binding->accepted);
    }
    return SLV_OK;
}

static slv_status refuse_memory(const char *what)
{
    return SLVI_FAIL(SLV_ERR_ARGUMENT,
                     "%s is not in device memory: it is a host pointer (which needs SLV_MEMORY_HOST), or is "
                     "outside its allocation",
                     what);
}

slv_status slvi_binding_check_memory(slvi_binding *binding, const void *pointer, const char *what)
{
    if (!pointer)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is NULL", what);
    bool reachable;
    SLVI_TRY(is_reachable(binding, (int64_t)pointer, &reachable));
    return reachable ? SLV_OK : refuse_memory(what);
}

/* One side of one group. */
typedef struct side {
    int group;
    slv_way way;
    int64_t nfields;
    int64_t first_byte, last_byte; /* That are touched, from the start of a field. */
    int64_t alignment;             /* Copies take any address, but arithmetic does not. */
} side;

static const char *way_name(side which)
{
    return which.way == SLV_SEND ? "source" : "destination";
}

static slv_status check_byte(slvi_binding *binding, side which, int64_t field, int64_t address)
{
    bool reachable;
    SLVI_TRY(is_reachable(binding, address, &reachable));
    if (reachable)
        return SLV_OK;
    char what[80];
    snprintf(what, sizeof what, "%s field %" PRId64 " of group %d", way_name(which), field, which.group);
    return refuse_memory(what);
}

static slv_status refuse_null(side which, int64_t field)
{
    return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s field %" PRId64 " of group %d is NULL", way_name(which), field,
                     which.group);
}

static slv_status refuse_misaligned(side which, int64_t field)
{
    return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s field %" PRId64 " of group %d is not aligned as its type must be",
                     way_name(which), field, which.group);
}

static slv_status refuse_repeat(side which, int64_t field)
{
    return SLVI_FAIL(SLV_ERR_ARGUMENT,
                     "destination field %" PRId64 " of group %d starts where an earlier one does, and would "
                     "overwrite it",
                     field, which.group);
}

static slv_status bind_evenly(slvi_binding *binding, side which, slvi_slot slot)
{
    if (!slot.base)
        return refuse_null(which, 0);
    if (slot.base & (which.alignment - 1))
        return refuse_misaligned(which, 0);
    if (which.way == SLV_RECV && which.nfields > 1 && slot.stride == 0)
        return refuse_repeat(which, 1);
    const int64_t last = which.nfields - 1, lowest = slot.stride < 0 ? last : 0, highest = last - lowest;
    slvi_span span = {slot.base + lowest * slot.stride + which.first_byte,
                      slot.base + highest * slot.stride + which.last_byte};
    SLVI_TRY(check_byte(binding, which, lowest, span.lo));
    SLVI_TRY(check_byte(binding, which, highest, span.hi));
    binding->spans[which.group][which.way] = span;
    binding->launch.slots[slvi_slot_of(which.group, which.way)] = slot;
    return SLV_OK;
}

static int64_t pointer_at(const void *list, int64_t field)
{
    void *pointer;
    memcpy(&pointer, (const char *)list + (size_t)field * sizeof pointer, sizeof pointer);
    return (int64_t)pointer;
}

static bool is_in_a_table(const slvi_binding *binding, int64_t first, int64_t count)
{
    for (const slvi_table *table = binding->tables; table < binding->tables + SLVI_TABLES; table++)
        if (table->valid &&
            memcmp(table->pinned + first, binding->entries + first, (size_t)count * sizeof(int64_t)) == 0)
            return true;
    return false;
}

static slv_status check_entries(slvi_binding *binding, side which, const int64_t *entries)
{
    slvi_set_clear(&binding->seen);
    for (int64_t field = 0; field < which.nfields; field++) {
        SLVI_TRY(check_byte(binding, which, field, entries[field] + which.last_byte));
        if (which.way == SLV_RECV && !slvi_set_add(&binding->seen, entries[field]))
            return refuse_repeat(which, field);
    }
    return SLV_OK;
}

static slv_status bind_list(slvi_binding *binding, side which, const void *list)
{
    slvi_slot even = {pointer_at(list, 0), which.nfields > 1 ? pointer_at(list, 1) - pointer_at(list, 0) : 0};
    slvi_span span = {INT64_MAX, 0};
    bool is_even = true;
    for (int64_t field = 0; field < which.nfields; field++) {
        int64_t address = pointer_at(list, field);
        if (!address)
            return refuse_null(which, field);
        if (address & (which.alignment - 1))
            return refuse_misaligned(which, field);
        is_even = is_even && (field == 0 || address - pointer_at(list, field - 1) == even.stride);
        span.lo = slvi_min(span.lo, address + which.first_byte);
        span.hi = slvi_max(span.hi, address + which.last_byte);
    }
    if (is_even)
        return bind_evenly(binding, which, even);

    const int64_t first = binding->first_entry[which.group][which.way];
    memcpy(binding->entries + first, list, (size_t)which.nfields * sizeof(int64_t));
    if (!is_in_a_table(binding, first, which.nfields))
        SLVI_TRY(check_entries(binding, which, binding->entries + first));
    binding->spans[which.group][which.way] = span;
    binding->launch.slots[slvi_slot_of(which.group, which.way)] = (slvi_slot){0, SLVI_LISTED};
    binding->uses_table = true;
    return SLV_OK;
}

static slv_status bind_side(slvi_binding *binding, int g, slv_way way, const slv_fields *fields)
{
    const slv_group *group = &binding->layout->groups[g];
    binding->launch.slots[slvi_slot_of(g, way)] = (slvi_slot){0};
    binding->spans[g][way] = (slvi_span){0, -1};
    if (!fields || !slvi_group_moves(group, way))
        return SLV_OK;
    const int64_t size = slv_type_size(group->type);
    side which = {g,
                  way,
                  group->nfields,
                  group->pattern->least[way] * size,
                  (group->pattern->most[way] + 1) * size - 1,
                  group->wire || binding->layout->merges ? size : 1};
    if (fields[g].list)
        return bind_list(binding, which, fields[g].list);
    int64_t stride = group->nfields > 1 ? slvi_max(fields[g].stride, -SLVI_MAX_BYTES) : 0;
    if (slvi_times(slvi_times(llabs(stride), size), group->nfields) >= SLVI_MAX_BYTES)
        return SLVI_FAIL(SLV_ERR_LIMIT,
                         "a stride of %" PRId64 " elements between the fields of group %d overflows",
                         fields[g].stride, g);
    return bind_evenly(binding, which, (slvi_slot){(int64_t)fields[g].base, stride * size});
}

slv_status slvi_bind(slvi_binding *binding, const slv_fields *sources, const slv_fields *destinations)
{
    binding->uses_table = false;
    for (int g = 0; g < binding->layout->ngroups; g++) {
        SLVI_TRY(bind_side(binding, g, SLV_SEND, sources));
        SLVI_TRY(bind_side(binding, g, SLV_RECV, destinations));
        binding->in_place[g] = sources && destinations && sources[g].base == destinations[g].base &&
                               sources[g].stride == destinations[g].stride &&
                               sources[g].list == destinations[g].list;
        const slv_group *group = &binding->layout->groups[g];
        if (binding->in_place[g] && group->pattern->apart && !binding->verifying &&
            (slvi_group_moves(group, SLV_SEND) || slvi_group_moves(group, SLV_RECV)))
            return SLVI_FAIL(SLV_ERR_ARGUMENT,
                             "group %d has its ghosts apart, so its destinations cannot be its sources: use "
                             "slv_exchange_groups",
                             g);
    }
    return SLV_OK;
}

bool slvi_binding_is_disjoint(const slvi_binding *binding)
{
    const slvi_message_layout *layout = binding->layout;
    for (int writer = 0; writer < layout->ngroups; writer++)
        for (int reader = 0; reader < layout->ngroups; reader++) {
            slvi_span written = binding->spans[writer][SLV_RECV], read = binding->spans[reader][SLV_SEND];
            bool apart = written.hi < read.lo || read.hi < written.lo;
            bool known = writer == reader && binding->in_place[writer] &&
                         layout->groups[writer].pattern->info.disjoint;
            if (!apart && !known)
                return false;
        }
    return true;
}
