#include "domain/batches.h"

/* A batch of fewer elements than this is not worth a copy segment of its own. Its elements are listed one by
 * one, with those of the peer's other small batches. */
enum { FEWEST_ELEMENTS = 256 };

/* What the regions of a batch have in common. It has no padding, since it is compared byte by byte. */
typedef struct batch_key {
    int32_t way, peer;
    slvi_wall_tag wall;
    int32_t shapes[2];
    int64_t extent[SLVI_BOX_DIMS]; /* In the order of the wire. All zero for listed elements. */
} batch_key;

typedef struct slvi_batch {
    int32_t local;  /* One of the boxes that it lies in. They all have the same strides. */
    int32_t joined; /* The batch that takes its elements: itself, unless it is small. */
    int64_t repeats;
    uint64_t *next; /* Where its piece's next instance goes. */
} slvi_batch;

/* One region of a batch. */
typedef struct slvi_member {
    int64_t first;
    int32_t batch, local;
} slvi_member;

slv_status slvi_batches_agree(slvi_batches *batches, slv_status status, const slvi_uniform *claims,
                              int nclaims)
{
    slvi_draft *draft = &batches->draft;
    SLVI_TRY(slvi_agree_on(&draft->context->comm, status, claims, nclaims));
    batches->keys.key_bytes = sizeof(batch_key);
    for (slv_way way = SLV_SEND; way <= SLV_RECV; way++) {
        const slvi_box_storage *storage = batches->storage[way];
        draft->extent[way] = storage->extent;
        draft->listed = draft->listed || storage->sparse;
        if (!storage->sparse && storage->nboxes > 1)
            draft->parts[way] = (slvi_parts){storage->nboxes, storage->starts};
    }
    const slvi_box_storage *destinations = batches->storage[SLV_RECV];
    draft->dense = destinations->dense;
    draft->naming = destinations->naming;
    int64_t strides[SLVI_BOX_DIMS] = {0};
    for (int64_t box = 0; box < destinations->nboxes; box++)
        for (int d = 0; d < SLVI_BOX_DIMS; d++)
            strides[d] = slvi_max(strides[d], llabs(destinations->owned[box].stride[d]));
    return slvi_agree_on_order(&draft->context->comm, strides, &draft->listed, batches->order);
}

static const batch_key *key_of(const slvi_batches *batches, int32_t batch)
{
    return slvi_numbering_key(&batches->keys, batch);
}

static slv_status find_batch(slvi_batches *batches, const batch_key *key, int32_t local, int32_t *batch)
{
    const int32_t known = batches->keys.count;
    SLVI_TRY(slvi_numbering_find(&batches->keys, key, batch));
    if (*batch == known) {
        SLVI_TRY(slvi_grow(&batches->batches, known, sizeof *batches->batches));
        batches->batches[known] = (slvi_batch){.local = local, .joined = known};
    }
    return SLV_OK;
}

/* The key puts the ghosts beyond walls after all the others in a message. */
static slvi_address address_of(const batch_key *key)
{
    return (slvi_address){(slv_way)key->way, key->peer, key->wall.sides, key->wall};
}

/* Sparse storage has nothing regular to batch, so each region is a list, and the draft joins them. */
static slv_status add_list(slvi_batches *batches, const slvi_box_pair *boxes, const slvi_region *region)
{
    const slvi_box_storage *storage = batches->storage[boxes->pair.way];
    slvi_sites sites = storage->sites;
    sites.component_stride = storage->owned[boxes->local].stride[SLVI_COMPONENT];
    return slvi_draft_region(&batches->draft, &boxes->pair, region, &storage->owned[boxes->local], &sites,
                             batches->order);
}

static slv_status add_member(slvi_batches *batches, const batch_key *key, int32_t local, int64_t first)
{
    int32_t batch;
    SLVI_TRY(find_batch(batches, key, local, &batch));
    SLVI_TRY(slvi_grow(&batches->members, batches->nmembers, sizeof *batches->members));
    batches->members[batches->nmembers++] = (slvi_member){first, batch, local};
    batches->batches[batch].repeats++;
    return SLV_OK;
}

slv_status slvi_batches_add(slvi_batches *batches, const slvi_box_pair *boxes, const slvi_region *region)
{
    if (batches->draft.listed)
        return add_list(batches, boxes, region);
    const slvi_pair *pair = &boxes->pair;
    const slvi_box *owned = &batches->storage[pair->way]->owned[boxes->local];
    /* A repeated box has room for four dimensions, so with four axes each component is a repeat. */
    const bool has_four_axes = region->cells.hi[SLV_MAX_DIMS - 1] - region->cells.lo[SLV_MAX_DIMS - 1] > 1;
    const int together = has_four_axes ? 1 : region->components;
    batch_key key = {(int32_t)pair->way, pair->peer, region->wall, {boxes->shapes[0], boxes->shapes[1]}, {0}};
    for (int place = 0; place < SLVI_BOX_DIMS; place++) {
        const int d = batches->order[place];
        key.extent[place] = d == SLVI_COMPONENT ? together : region->cells.hi[d] - region->cells.lo[d];
    }
    const int64_t first = slvi_cell_in_box(owned, region->cells.lo);
    for (int c = region->first_component; c < region->first_component + region->components; c += together)
        SLVI_TRY(add_member(batches, &key, boxes->local, first + c * owned->stride[SLVI_COMPONENT]));
    return SLV_OK;
}

/* The offsets of one of a batch's regions, counted from its first. The last dimension is left for repeats. */
static slvi_box shape_of(const slvi_batches *batches, int32_t batch)
{
    const batch_key *key = key_of(batches, batch);
    slvi_box shape = {.extent = {1, 1, 1, 1, 1}};
    for (int place = 0, kept = 0; place < SLVI_BOX_DIMS; place++)
        if (key->extent[place] > 1) {
            const slvi_box *owned = &batches->storage[key->way]->owned[batches->batches[batch].local];
            shape.extent[kept] = key->extent[place];
            shape.stride[kept++] = owned->stride[batches->order[place]];
        }
    return shape;
}

static slv_status join_small_batches(slvi_batches *batches)
{
    for (int32_t batch = 0, count = batches->keys.count; batch < count; batch++) {
        const slvi_box shape = shape_of(batches, batch);
        const int64_t elements = slvi_times(slvi_box_count(&shape), batches->batches[batch].repeats);
        if (elements >= FEWEST_ELEMENTS)
            continue;
        const batch_key *key = key_of(batches, batch);
        const batch_key singles = {key->way, key->peer, .wall = key->wall};
        int32_t joined;
        SLVI_TRY(find_batch(batches, &singles, 0, &joined));
        batches->batches[batch].joined = joined;
        batches->batches[joined].repeats += elements;
    }
    return SLV_OK;
}

static void list_elements(const slvi_box *shape, slvi_member member, uint64_t **next)
{
    const int64_t *extent = shape->extent, *stride = shape->stride;
    for (int64_t l = 0; l < extent[3]; l++)
        for (int64_t k = 0; k < extent[2]; k++)
            for (int64_t j = 0; j < extent[1]; j++)
                for (int64_t i = 0; i < extent[0]; i++)
                    *(*next)++ = slvi_instance_at(member.local, member.first + i * stride[0] + j * stride[1] +
                                                                    k * stride[2] + l * stride[3]);
}

static slv_status write_pieces(slvi_batches *batches)
{
    SLVI_TRY(join_small_batches(batches));
    for (int32_t batch = 0; batch < batches->keys.count; batch++) {
        slvi_batch *own = &batches->batches[batch];
        const slvi_box shape = shape_of(batches, batch);
        if (own->joined == batch)
            SLVI_TRY(slvi_draft_repeated_box(&batches->draft, address_of(key_of(batches, batch)), &shape,
                                             own->repeats, &own->next));
    }
    for (int64_t m = 0; m < batches->nmembers; m++) {
        const slvi_member member = batches->members[m];
        const int32_t joined = batches->batches[member.batch].joined;
        if (joined == member.batch) {
            *batches->batches[joined].next++ = slvi_instance_at(member.local, member.first);
        } else {
            const slvi_box shape = shape_of(batches, member.batch);
            list_elements(&shape, member, &batches->batches[joined].next);
        }
    }
    return SLV_OK;
}

slv_status slvi_batches_finish(slvi_batches *batches, slv_status status, slv_pattern **pattern)
{
    if (status == SLV_OK)
        status = write_pieces(batches);
    free(batches->members);
    free(batches->batches);
    slvi_numbering_free(&batches->keys);
    return slvi_draft_finish(&batches->draft, status, pattern);
}
