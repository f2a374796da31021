/* The ranks that share this one's node. */
#ifndef SLVI_NODE_H
#define SLVI_NODE_H

#include "comm/comm.h"

typedef struct slvi_node {
    const slvi_comm *whole; /* The ranks of every node. */
    MPI_Comm comm;
    int leader; /* The lowest of this node's ranks in `whole`. */
    int rank, size;
    int job_rank, job_size; /* The same among all the job's ranks on this node, as far as that is known. */
} slvi_node;

/* Collective. `most` cuts a real node into pretended ones of that many ranks; the rest stays real. */
slv_status slvi_node_init(const slvi_comm *comm, int64_t most, slvi_node *node);
void slvi_node_free(slvi_node *node);

/* Collective over the node: how many of its ranks, this one included, give this value. */
slv_status slvi_node_count_equal(const slvi_node *node, uint64_t value, int *count);

#endif
