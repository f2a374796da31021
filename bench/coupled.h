/* selvage-bench --mode collectives and --mode particles. Each call is set beside the plain way of doing its
 * job. Every function is collective. */
#ifndef COUPLED_H
#define COUPLED_H

#include "timing.h"

typedef struct contest {
    slv_context *context;
    slv_stream *stream;
    int64_t count; /* 0 for the default. */
    double seconds;
    bool csv;
} contest;

void time_collectives(const contest *how);
void time_particles(const contest *how);

static inline void contest_heading(bool csv)
{
    cli_print(csv ? "call,median_us,beside,beside_us,ratio\n"
                  : "call                        median   beside                         median   ratio\n");
}

static inline void contest_row(const contest *how, const char *call, double us, const char *beside,
                               double beside_us)
{
    cli_print(how->csv ? "%s,%.3f,%s,%.3f,%.3f\n" : "%-22s %11.3f   %-25s %11.3f %7.2f\n", call, us, beside,
              beside_us, us / beside_us);
}

#endif
