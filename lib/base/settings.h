/* The SELVAGE_* environment variables. docs/settings.md describes each. */
#ifndef SLVI_SETTINGS_H
#define SLVI_SETTINGS_H

#include <selvage/status.h>

#define SLVI_DEFAULT_TIMEOUT 600
#define SLVI_MAX_TIMEOUT 1e6
#define SLVI_MAX_PLANS 16384 /* Two tags each, and MPI promises only 32,768. */

typedef struct slvi_settings {
    const char *backend, *transport; /* In the environment's own storage. */
    int64_t device;
    int64_t gpu_aware; /* 0, 1, or -1 to ask MPI. */
    double timeout, ccl_timeout;
    int64_t verify, progress_thread, queue_direct, stats;
    int64_t strict_seed;
    int64_t node_size;
    int64_t message_bytes, bounce_bytes;
    int64_t max_plans;
} slvi_settings;

slv_status slvi_settings_read(slvi_settings *settings);

#endif
