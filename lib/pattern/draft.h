/* A builder adds pieces to a draft in any order; finishing it checks them against the neighbours' and
 * makes the pattern. */
#ifndef SLVI_DRAFT_H
#define SLVI_DRAFT_H

#include "pattern/pattern.h"

#include <selvage/lattice.h>

/* A piece meets the peer's piece of the other way with the same key. */
typedef struct slvi_address {
    slv_way way;
    int peer;
    int key;
} slvi_address;

typedef struct slvi_piece {
    slvi_address address;
    int sequence; /* Pieces with one address meet in the order in which they were added. */
    int64_t count;
    slvi_box box;
    int64_t *offsets; /* In a listed draft. An element that is negative at either end is dropped. */
} slvi_piece;

/* A builder sets the members up to `velocities`, and leaves the rest zero. */
typedef struct slvi_draft {
    slv_context *context;
    int64_t extent[2];
    bool listed;      /* The pieces are lists, on every rank. */
    int64_t block;    /* For lists: 0, or how many elements each entry stands for. */
    bool overlapping; /* For boxes: sources may be destinations. Lists are examined. */
    slvi_naming naming;
    slv_velocities velocities;
    /* If the keys are the user's, appends how to call one. */
    void (*name_key)(int key, char *text, size_t size);
    slvi_piece *pieces;
    int npieces;
} slvi_draft;

slv_status slvi_draft_box(slvi_draft *draft, slvi_address address, const slvi_box *box);

/* Adds a list for the caller to fill in. */
slv_status slvi_draft_list(slvi_draft *draft, slvi_address address, int64_t count, int64_t **offsets);

/* A collective step, which also frees the draft. */
slv_status slvi_draft_finish(slvi_draft *draft, slv_status status, slv_pattern **pattern);

/* A collective step (match.c). Sorts the pieces, compares them with the peers', and drops elements. */
slv_status slvi_draft_match(slvi_draft *draft, slv_status status);

/* The end of the sorted pieces that share a peer with piece `first`. */
static inline int slvi_draft_peer_end(const slvi_draft *draft, int first)
{
    int end = first;
    while (end < draft->npieces && draft->pieces[end].address.peer == draft->pieces[first].address.peer)
        end++;
    return end;
}

/* Refuses a user's array or rank that cannot be right. */
slv_status slvi_check_indices(slv_indices indices, const char *what, int index);
slv_status slvi_check_peer(const slv_context *context, int peer, const char *what, int index);

static inline int64_t slvi_index_at(slv_indices indices, int64_t i)
{
    return indices.bits == 64 ? ((const int64_t *)indices.values)[i] : ((const int32_t *)indices.values)[i];
}

#endif
