/* A table of 64-bit entries that launches read, and that may differ from one launch to the next.
 *
 * A copy on the device is rewritten only in stream order, so the host can be any number of steps ahead. The
 * last few copies are kept, so a loop that alternates between two or three tables uploads nothing. As many
 * again are set aside for graphs, and never change while one may be launched. */
#ifndef SLVI_TABLES_H
#define SLVI_TABLES_H

#include "device/device.h"

#define SLVI_TABLES 4

typedef struct slvi_table {
    int64_t *pinned, *device;
    slv_event *uploaded;
    bool valid;
} slvi_table;

/* The owner sets the first three members, and leaves the rest zero. */
typedef struct slvi_tables {
    slv_device *device;
    const char *contents; /* What different tables are, for an error message. */
    int64_t count;
    int64_t *entries; /* The table that the next launch needs. It is NULL until slvi_tables_allocate(). */
    slvi_table copies[2 * SLVI_TABLES];
    int next;
} slvi_tables;

/* Does nothing if it has succeeded before. */
slv_status slvi_tables_allocate(slvi_tables *tables);
void slvi_tables_free(slvi_tables *tables);

/* Whether this range of the entries has been uploaded before, and is still kept. */
bool slvi_tables_hold(const slvi_tables *tables, int64_t first, int64_t count);

/* Finds or queues a copy of the entries. `stream` must already follow every launch that reads another. */
slv_status slvi_tables_upload(slvi_tables *tables, slv_stream *stream, const slvi_table **copy);

/* The same on a capturing stream. A refusal records nothing. */
slv_status slvi_tables_capture(slvi_tables *tables, slv_stream *stream, const slvi_table **copy);

/* Gives the refusal that slvi_tables_capture() would give, if any. */
slv_status slvi_tables_check_capture(const slvi_tables *tables);

/* Frees the graphs' copies for other entries. No graph that reads them may be left. */
void slvi_tables_forget_graphs(slvi_tables *tables);

#endif
