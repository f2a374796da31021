/* selvage-bench --mode step: how much an exchange adds to a time step of selvage-diffuse, in a periodic box
 * of pores. Both functions are collective. */
#ifndef STEPPING_H
#define STEPPING_H

#include "workload.h"

typedef struct stepping {
    const char *backend, *transport; /* Either may be NULL. */
    double seconds;                  /* For each measurement. */
    double launch_us;                /* An empty launch and a synchronisation. */
    bool csv;
} stepping;

void stepping_heading(bool csv);

/* Reads the spec's size, wire and number of fields. */
void stepping_time(const stepping *how, const workload_spec *spec);

#endif
