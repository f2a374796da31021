/* What graphs and the objects whose work they replay owe each other. */
#ifndef SLVI_GRAPH_H
#define SLVI_GRAPH_H

#include "device/device.h"

#include <selvage/graph.h>

/* A plan or a packer, as a graph sees it. */
typedef struct slvi_passenger {
    void *owner;
    slv_event *done; /* The owner's latest work. A launch follows it, and then stands in its place. */
    /* Optional. Called before a launch that holds so many of the owner's calls, which it may refuse. */
    slv_status (*board)(void *owner, int64_t calls);
    void (*destroy)(void *owner);
    int graphs;
    bool orphaned; /* The user has destroyed the owner, so the last graph to go must finish that. */
    bool stowaway; /* It is in a graph of the user's own, which may be launched at any time. */
} slvi_passenger;

/* Notes one call of the passenger's on a capturing stream. */
slv_status slvi_graph_take_on(slv_stream *stream, slvi_passenger *passenger);

#endif
