/* Completes a binding's launch with a table of pointers, if it needs one, and queues it. */
#include "pack/binding.h"
#include "pack/compile.h"

static size_t table_bytes(const slvi_binding *binding)
{
    return (size_t)binding->nentries * sizeof(int64_t);
}

static bool is_current(const slvi_binding *binding, const slvi_table *table)
{
    return table->valid && memcmp(table->pinned, binding->entries, table_bytes(binding)) == 0;
}

static slv_status find_table(slvi_binding *binding, slv_stream *stream, slvi_table **found)
{
    for (*found = binding->tables; *found < binding->tables + SLVI_TABLES; ++*found)
        if (is_current(binding, *found))
            return SLV_OK;
    slvi_table *table = *found = &binding->tables[binding->next_table];
    binding->next_table = (binding->next_table + 1) % SLVI_TABLES;
    table->valid = false;
    SLVI_TRY(slv_event_sync(table->uploaded)); /* order: table-read-before-rewritten */
    memcpy(table->pinned, binding->entries, table_bytes(binding));
    SLVI_TRY(slv_memcpy(table->device, table->pinned, table_bytes(binding), stream));
    SLVI_TRY(slv_event_record(table->uploaded, stream));
    table->valid = true;
    return SLV_OK;
}

/* Nothing can run during a capture, so the graph itself uploads the table. */
static slv_status find_lasting_table(slvi_binding *binding, slv_stream *stream, slvi_table **found)
{
    slvi_table *table = binding->tables + SLVI_TABLES, *end = table + SLVI_TABLES;
    while (table < end && table->valid && !is_current(binding, table))
        table++;
    if (table == end)
        return SLVI_FAIL(SLV_ERR_LIMIT, "graphs hold at most %d different lists of a plan's fields",
                         SLVI_TABLES);
    if (!table->valid)
        memcpy(table->pinned, binding->entries, table_bytes(binding));
    table->valid = true;
    *found = table;
    return slv_memcpy(table->device, table->pinned, table_bytes(binding), stream);
}

static slv_status complete(slvi_binding *binding, bool capturing, slv_stream *stream)
{
    slvi_launch *launch = &binding->launch;
    launch->nlisted = 0;
    if (!binding->uses_table)
        return SLV_OK;
    for (int g = 0; g < binding->layout->ngroups; g++)
        for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
            if (launch->slots[slvi_slot_of(g, way)].stride != SLVI_LISTED) /* Keep only checked pointers. */
                memset(binding->entries + binding->first_entry[g][way], 0,
                       (size_t)slvi_entries_for(&binding->layout->groups[g], way) * sizeof(int64_t));
    slvi_table *table;
    SLVI_TRY(capturing ? find_lasting_table(binding, stream, &table) : find_table(binding, stream, &table));
    launch->listed = table->pinned;
    launch->nlisted = binding->nentries;
    for (int g = 0; g < binding->layout->ngroups; g++)
        for (slv_way way = SLV_SEND; way <= SLV_RECV; way++)
            if (launch->slots[slvi_slot_of(g, way)].stride == SLVI_LISTED)
                launch->slots[slvi_slot_of(g, way)].base =
                    (int64_t)(table->device + binding->first_entry[g][way]);
    return SLV_OK;
}

slv_status slvi_binding_upload(slvi_binding *binding, slv_stream *stream)
{
    return complete(binding, false, stream);
}

slv_status slvi_binding_capture(slvi_binding *binding, slv_stream *stream)
{
    if (binding->graph_client.graphs == 0 && !binding->graph_client.in_user_graph)
        for (int t = SLVI_TABLES; t < SLVI_COUNT(binding->tables); t++)
            binding->tables[t].valid = false;
    SLVI_TRY(complete(binding, true, stream));
    return slvi_graph_add_client(stream, &binding->graph_client);
}

slv_status slvi_binding_run_stages(const slvi_binding *binding, const slvi_stage *stages, int count,
                                   bool urgent, slv_stream *stream)
{
    const slvi_backend *backend = stream->device->backend;
    slvi_launch launches[SLVI_MAX_BATCH];
    int nlaunches = 0;
    for (const slvi_stage *stage = stages; stage < stages + count; stage++) {
        if (stage->program->ntiles == 0 && !stage->actions)
            continue;
        slvi_launch *launch = memcpy(&launches[nlaunches++], &binding->launch, sizeof *launch);
        memcpy(&launch->program, stage->program, sizeof launch->program);
        launch->actions = stage->actions;
    }
    if (urgent && nlaunches > 0 && backend->run_batch)
        return backend->run_batch(launches, nlaunches, stream);
    for (int i = 0; i < nlaunches; i++)
        SLVI_TRY(backend->run(&launches[i], stream));
    return SLV_OK;
}
