/** @file
 * A pattern says which elements go where: for each neighbour, source offsets here and destination
 * offsets there. Offsets count elements from the start of a field, whatever their type.
 *
 * The builders are in lists.h, ghosts.h, halo.h, lattice.h and blocks.h.
 */
#ifndef SELVAGE_PATTERN_H
#define SELVAGE_PATTERN_H

#include <selvage/status.h>

SLV_BEGIN_DECLS

#define SLV_MAX_DIMS 4

/** In place of an index or a count: all that there are. */
#define SLV_EVERY (-1)

/** The two ends of an axis. */
enum { SLV_LOW_SIDE, SLV_HIGH_SIDE };

typedef enum slv_order { SLV_X_FASTEST, SLV_X_SLOWEST } slv_order;

/** The cells from `lo` up to, but not including, `hi`. An unused axis runs from 0 to 1. */
typedef struct slv_box {
    int64_t lo[SLV_MAX_DIMS], hi[SLV_MAX_DIMS];
} slv_box;

typedef struct slv_pattern slv_pattern;

typedef enum slv_way { SLV_SEND, SLV_RECV } slv_way;

typedef struct slv_pattern_info {
    int nneighbours;    /**< Ranks that this one exchanges with, itself included if it does. */
    int64_t count[2];   /**< Elements of one field that are sent and received, by slv_way. */
    int64_t extent[2];  /**< Elements in one source field and in one destination field. */
    bool disjoint;      /**< No offset is both a source and a destination. */
    size_t index_bytes; /**< Memory that describes the offsets. */
} slv_pattern_info;

typedef struct slv_neighbour {
    int rank;
    int64_t count[2]; /**< Elements of one field sent to it and received from it, by slv_way. */
} slv_neighbour;

/** This rank's totals, which the pattern owns. */
const slv_pattern_info *slv_pattern_describe(const slv_pattern *pattern);

/** One neighbour, in rising order of rank, or NULL past the last. */
const slv_neighbour *slv_pattern_neighbour(const slv_pattern *pattern, int index);

/** Writes out a neighbour's `count[way]` offsets in the order in which they travel. */
slv_status slv_pattern_offsets(const slv_pattern *pattern, int index, slv_way way, int64_t *offsets);

/** Local. */
void slv_pattern_destroy(slv_pattern *pattern);

SLV_END_DECLS

#endif
