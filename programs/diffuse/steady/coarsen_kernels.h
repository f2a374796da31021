/* Kernels that pair up strongly linked nodes, and make the matrix that has a node for each group. None needs
 * an atomic operation, so a run repeats bit for bit. */
#ifndef COARSEN_KERNELS_H
#define COARSEN_KERNELS_H

#include "matrix.h"

enum { NO_NODE = -1 };

/* Which nodes make up each node of a coarser matrix. */
typedef struct grouping {
    int64_t count;
    int32_t *group_of; /* For each node. NO_NODE for one that smoothing alone takes care of. */
    int64_t *starts;   /* Each group's first member, and then the number of members. */
    int32_t *members;
} grouping;

/* A group is a pair and the unpaired neighbours that join it, or else a single node. */
typedef struct pairing {
    matrix a;
    double threshold; /* The least strength of a link within a group. */
    int32_t *partner;
    int32_t *choice;  /* First the node that each would pair with, and at last the one that it joins. */
    int64_t *numbers; /* Whether a node is its group's leader, and after a scan the number of that group. */
    grouping groups;
} pairing;

/* A link's share of the conductance of each of its two nodes. A group of two is as good for multigrid as this
 * is large. It is rounded down to three bits, so that links which are nearly equal tie. */
SLV_INLINE float strength(const matrix *a, int64_t node, int64_t link)
{
    const double own = a->diagonal[node], other = a->diagonal[a->columns[link]];
    float share = (float)(a->weights[link] * (own + other) / (own * other)) * 1.001F;
    uint32_t bits;
    __builtin_memcpy(&bits, &share, sizeof bits);
    bits &= 0xffe00000U;
    __builtin_memcpy(&share, &bits, sizeof bits);
    return share;
}

SLV_INLINE bool is_held_by_the_ends(const matrix *a, int64_t node)
{
    return a->to_ends[node] >= 0.8 * a->diagonal[node];
}

/* A tie goes to the neighbour in the smallest aligned box with the node, so that open space forms cubes. */
SLV_INLINE void choose_partner(const pairing *work, int64_t node)
{
    const matrix *a = &work->a;
    work->choice[node] = NO_NODE;
    if (work->partner[node] != NO_NODE || is_held_by_the_ends(a, node))
        return;
    float strongest = 0, best = 0;
    uint32_t nearest = 0;
    int32_t choice = NO_NODE;
    FOR_EACH_LINK (link, a, node) {
        const int32_t other = a->columns[link];
        if (other >= a->nnodes || is_held_by_the_ends(a, other))
            continue;
        const float value = strength(a, node, link);
        const uint32_t distance = a->places[node] ^ a->places[other];
        strongest = value > strongest ? value : strongest;
        if (work->partner[other] == NO_NODE && (value > best || (value == best && distance < nearest))) {
            best = value;
            nearest = distance;
            choice = other;
        }
    }
    if (best >= work->threshold && best >= 0.5F * strongest)
        work->choice[node] = choice;
}
EACH(choose_partner, pairing)

SLV_INLINE void accept_partner(const pairing *work, int64_t node)
{
    const int32_t choice = work->choice[node];
    if (choice != NO_NODE && work->choice[choice] == node)
        work->partner[node] = choice;
}
EACH(accept_partner, pairing)

/* The link must be strong for the node that joins. Otherwise two good conductors could join a pair of poor
 * ones from either side, and the group would hide the barrier between them. */
SLV_INLINE void join_a_pair(const pairing *work, int64_t node)
{
    const matrix *a = &work->a;
    const int32_t partner = work->partner[node];
    const bool single = partner == NO_NODE && !is_held_by_the_ends(a, node);
    int32_t choice = NO_NODE;
    double best = work->threshold * a->diagonal[node];
    for (int64_t link = a->starts[node]; single && link < a->starts[node + 1]; link++) {
        const int32_t other = a->columns[link];
        if (other < a->nnodes && work->partner[other] != NO_NODE && a->weights[link] > best) {
            best = a->weights[link];
            choice = other;
        }
    }
    work->choice[node] = choice;
    work->numbers[node] = single ? choice == NO_NODE : node < partner;
}
EACH(join_a_pair, pairing)

/* Counts the members of a leader's group, and lists them unless `members` is NULL. */
SLV_INLINE int64_t list_members(const pairing *work, int64_t leader, int32_t *members)
{
    const int32_t pair[2] = {(int32_t)leader, work->partner[leader]};
    int64_t count = 0;
    for (int i = 0; i < 2 && pair[i] != NO_NODE; i++) {
        if (members)
            members[count] = pair[i];
        count++;
        FOR_EACH_LINK (link, &work->a, pair[i]) {
            const int32_t other = work->a.columns[link];
            if (other >= work->a.nnodes || work->choice[other] != pair[i])
                continue;
            if (members)
                members[count] = other;
            count++;
        }
    }
    return count;
}

SLV_INLINE void count_members(const pairing *work, int64_t node)
{
    work->groups.group_of[node] = NO_NODE;
    if (work->numbers[node + 1] > work->numbers[node])
        work->groups.starts[work->numbers[node]] = list_members(work, node, NULL);
}
EACH(count_members, pairing)

SLV_INLINE void fill_members(const pairing *work, int64_t node)
{
    const int64_t group = work->numbers[node];
    if (work->numbers[node + 1] == group)
        return;
    int32_t *members = work->groups.members + work->groups.starts[group];
    const int64_t count = list_members(work, node, members);
    for (int64_t i = 0; i < count; i++)
        work->groups.group_of[members[i]] = (int32_t)group;
}
EACH(fill_members, pairing)

/* `outer` groups the groups of `inner`, and `both` is to say the same of the nodes themselves. */
typedef struct composition {
    grouping inner, outer, both;
} composition;

SLV_INLINE void count_composed(const composition *work, int64_t group)
{
    int64_t count = 0;
    for (int64_t i = work->outer.starts[group]; i < work->outer.starts[group + 1]; i++)
        count += work->inner.starts[work->outer.members[i] + 1] - work->inner.starts[work->outer.members[i]];
    work->both.starts[group] = count;
}
EACH(count_composed, composition)

SLV_INLINE void fill_composed(const composition *work, int64_t group)
{
    int32_t *next = work->both.members + work->both.starts[group];
    for (int64_t i = work->outer.starts[group]; i < work->outer.starts[group + 1]; i++) {
        const int32_t part = work->outer.members[i];
        for (int64_t j = work->inner.starts[part]; j < work->inner.starts[part + 1]; j++) {
            *next++ = work->inner.members[j];
            work->both.group_of[work->inner.members[j]] = (int32_t)group;
        }
    }
}
EACH(fill_composed, composition)

/* The groups' global numbers travel to the ghosts by the plan for vectors, and so as doubles. */
typedef struct group_numbers {
    const int32_t *group_of;
    int64_t first, nnodes;
    double *vector;
    int64_t *of_ghosts;
} group_numbers;

SLV_INLINE void write_group_number(const group_numbers *work, int64_t node)
{
    const int32_t group = work->group_of[node];
    work->vector[node] = (double)(group == NO_NODE ? group : work->first + group);
}
EACH(write_group_number, group_numbers)

SLV_INLINE void read_group_number(const group_numbers *work, int64_t ghost)
{
    work->of_ghosts[ghost] = (int64_t)work->vector[work->nnodes + ghost];
}
EACH(read_group_number, group_numbers)

/* The coarse matrix sums the links between groups. Its rows are first merged in `spaced`, where each has room
 * for all of its members' links. */
typedef struct contraction {
    matrix fine, spaced, coarse;
    grouping groups;
    /* The global number of each ghost's group. NULL between the passes that make one level: the ghosts then
     * stay apart, and a group's diagonal is the sum of its members'. */
    const int64_t *ghost_groups;
    numbering numbers;
} contraction;

SLV_INLINE void count_member_links(const contraction *work, int64_t group)
{
    int64_t count = 0;
    for (int64_t i = work->groups.starts[group]; i < work->groups.starts[group + 1]; i++)
        count += work->fine.starts[work->groups.members[i] + 1] - work->fine.starts[work->groups.members[i]];
    work->spaced.starts[group] = count;
}
EACH(count_member_links, contraction)

SLV_INLINE int32_t coarse_column(const contraction *work, int32_t column)
{
    const int64_t ghost = column - work->fine.nnodes;
    if (ghost < 0)
        return work->groups.group_of[column];
    if (!work->ghost_groups)
        return (int32_t)(work->groups.count + ghost);
    return work->ghost_groups[ghost] < 0 ? NO_NODE : column_of(&work->numbers, work->ghost_groups[ghost]);
}

/* A node that is in no group gets no correction, so a link to it acts as a link to the ends. */
SLV_INLINE void merge_links(const contraction *work, int64_t group)
{
    const matrix *fine = &work->fine;
    int32_t *columns = work->spaced.columns + work->spaced.starts[group];
    double *weights = work->spaced.weights + work->spaced.starts[group];
    double to_ends = 0, to_others = 0, diagonals = 0;
    int count = 0;
    for (int64_t i = work->groups.starts[group]; i < work->groups.starts[group + 1]; i++) {
        const int32_t member = work->groups.members[i];
        to_ends += fine->to_ends[member];
        diagonals += fine->diagonal[member];
        FOR_EACH_LINK (link, fine, member) {
            const int32_t column = coarse_column(work, fine->columns[link]);
            if (column == NO_NODE) {
                to_ends += fine->weights[link];
            } else if (column != group) {
                to_others += fine->weights[link];
                count = add_link(columns, weights, count, column, fine->weights[link]);
            }
        }
    }
    work->coarse.starts[group] = count;
    work->coarse.to_ends[group] = to_ends;
    work->coarse.diagonal[group] = work->ghost_groups ? to_ends + to_others : diagonals;
    work->coarse.places[group] = fine->places[work->groups.members[work->groups.starts[group]]];
}
EACH(merge_links, contraction)

SLV_INLINE void close_up_links(const contraction *work, int64_t group)
{
    int64_t from = work->spaced.starts[group];
    FOR_EACH_LINK (link, &work->coarse, group) {
        work->coarse.columns[link] = work->spaced.columns[from];
        work->coarse.weights[link] = work->spaced.weights[from++];
    }
}
EACH(close_up_links, contraction)

#endif
