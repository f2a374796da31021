/* A graph replays work that belongs to plans and packers. It must order that work with their other calls, and
 * keep them alive. */
#ifndef SLVI_GRAPH_H
#define SLVI_GRAPH_H

#include "device/device.h"

#include <selvage/graph.h>

/* A plan or a packer whose calls a graph has captured. */
typedef struct slvi_graph_client {
    void *owner;
    /* Stands for the owner's latest work. A graph's launch waits for it, and is then recorded in it. */
    slv_event *done;
    /* Optional. Called before a launch that replays so many of the owner's calls, which it may refuse. */
    slv_status (*before_launch)(void *owner, int64_t calls);
    void (*destroy)(void *owner);
    int graphs;           /* The number that hold its calls. */
    bool destroy_pending; /* The user has destroyed the owner, so the last graph to go must finish doing that.
                           */
    bool in_user_graph;   /* It is in a graph of the user's own, which may be launched at any time. */
} slvi_graph_client;

/* Notes that a capturing stream has recorded one more call of the client's. */
slv_status slvi_graph_add_client(slv_stream *stream, slvi_graph_client *client);

/* Takes back the count of a call that has just been noted, if that call is not an exchange. */
void slvi_graph_uncount(slv_stream *stream, const slvi_graph_client *client);

#endif
