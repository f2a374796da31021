#include "pattern/walls.h"

#include "base/util.h"

enum { MAX_WALLS = 1 << 16 };

static bool selects(int64_t selector, int64_t index)
{
    return selector == SLV_EVERY || selector == index;
}

static slv_status check_selector(int64_t wall, const char *what, int64_t selector, int64_t count)
{
    if (selector < SLV_EVERY || selector >= count)
        return SLVI_FAIL(SLV_ERR_ARGUMENT,
                         "wall %" PRId64 " names %s %" PRId64 "; give 0 to %" PRId64 ", or SLV_EVERY", wall,
                         what, selector, count - 1);
    return SLV_OK;
}

static slv_status check_wall(const slv_wall *wall, int64_t index, int ndims, int components)
{
    if (wall->size != sizeof *wall)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "wall %" PRId64 " has the wrong size: start from slv_wall_on()",
                         index);
    if ((unsigned)wall->kind > SLV_WALL_ANTIMIRROR)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the kind of wall %" PRId64 " is not an slv_wall_kind", index);
    SLVI_TRY(check_selector(index, "axis", wall->axis, ndims));
    SLVI_TRY(check_selector(index, "side", wall->side, 2));
    SLVI_TRY(check_selector(index, "component", wall->component, components));
    return check_selector(index, "field", wall->field, INT32_MAX);
}

slv_status slvi_walls_read(const slv_wall *given, int64_t count, int ndims, int components, slvi_walls *walls)
{
    if (count < 0 || (count > 0 && !given))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the spec has %" PRId64 " walls at %p", count,
                         (const void *)given);
    if (count > MAX_WALLS)
        return SLVI_FAIL(SLV_ERR_LIMIT, "the spec has %" PRId64 " walls; the limit is %d", count, MAX_WALLS);
    uint64_t hash = 0;
    for (int64_t w = 0; w < count; w++) {
        const slv_wall *wall = &given[w];
        SLVI_TRY(check_wall(wall, w, ndims, components));
        int64_t facts[] = {0, wall->kind, wall->axis, wall->side, wall->component, wall->field};
        if (wall->kind == SLV_WALL_CONSTANT || wall->kind == SLV_WALL_FACE_VALUE)
            memcpy(&facts[0], &wall->value, sizeof wall->value);
        for (int i = 0; i < SLVI_COUNT(facts); i++)
            hash = slvi_mix(hash, (uint64_t)facts[i]);
    }
    *walls = (slvi_walls){(slv_wall *)given, count, hash};
    return SLV_OK;
}

slv_status slvi_walls_copy(const slvi_walls *walls, slvi_walls *copy)
{
    if (walls->count == 0)
        return SLV_OK;
    slv_wall *items;
    SLVI_TRY(SLVI_NEW(items, walls->count));
    memcpy(items, walls->items, (size_t)walls->count * sizeof *items);
    *copy = (slvi_walls){items, walls->count, walls->hash};
    return SLV_OK;
}

/* Ends the range of indices that starts at `first` before a selector would tell two of them apart. */
static int64_t end_for_selector(int64_t selector, int64_t first, int64_t end)
{
    return selector < first ? end : slvi_min(end, slvi_max(selector, first + 1));
}

int slvi_walls_component_end(const slvi_walls *walls, int first, int components)
{
    int64_t end = components;
    for (int64_t w = 0; w < walls->count; w++)
        end = end_for_selector(walls->items[w].component, first, end);
    return (int)end;
}

int64_t slvi_walls_field_end(const slvi_walls *walls, int64_t first, int64_t nfields)
{
    int64_t end = nfields;
    for (int64_t w = 0; w < walls->count; w++)
        end = end_for_selector(walls->items[w].field, first, end);
    return end;
}

static bool is_on_side(const slv_wall *wall, int axis, int side, int component)
{
    return selects(wall->axis, axis) && selects(wall->side, side) && selects(wall->component, component);
}

const slv_wall *slvi_wall_at(const slvi_walls *walls, int axis, int side, int component, int64_t field)
{
    for (int64_t w = walls->count - 1; w >= 0; w--) {
        const slv_wall *wall = &walls->items[w];
        if (is_on_side(wall, axis, side, component) && selects(wall->field, field))
            return wall->kind == SLV_WALL_NONE ? NULL : wall;
    }
    return NULL;
}

static bool some_field_has_wall(const slvi_walls *walls, int axis, int side, int component)
{
    for (int64_t w = walls->count - 1; w >= 0; w--) {
        const slv_wall *wall = &walls->items[w];
        if (is_on_side(wall, axis, side, component) &&
            (wall->kind != SLV_WALL_NONE || wall->field == SLV_EVERY))
            return wall->kind != SLV_WALL_NONE;
    }
    return false;
}

bool slvi_walls_cover(const slvi_walls *walls, slvi_wall_tag tag)
{
    for (int axis = 0; axis < SLV_MAX_DIMS; axis++) {
        const int side = slvi_side_on(tag.sides, axis);
        if (side >= 0 && !some_field_has_wall(walls, axis, side, tag.component))
            return false;
    }
    return true;
}
