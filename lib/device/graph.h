/* What graphs and the objects whose work they replay owe each other. */
#ifndef SLVI_GRAPH_H
#define SLVI_GRAPH_H

#include "device/device.h"

#include <selvage/graph.h>

/* A plan or a packer, as a graph sees it. */
typedef struct slvi_graph_client {
    void *owner;
    slv_event *done; /* The owner's latest work. A launch follows it, and then stands in its place. */
    /* Optional. Called before a launch that holds so many of the owner's calls, which it may refuse. */
    slv_status (*before_launch)(void *owner, int64_t calls);
    void (*destroy)(void *owner);
    int graphs;
    bool destroy_pending; /* The user has destroyed the owner, so the last graph to go must finish that. */
    bool in_user_graph;   /* It is in a graph of the user's own, which may be launched at any time. */
} slvi_graph_client;

/* Notes one call of the client's on a capturing stream. */
slv_status slvi_graph_add_client(slv_stream *stream, slvi_graph_client *client);

#endif
