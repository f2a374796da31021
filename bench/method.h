/* A way to exchange a dense fp64 workload. Every function is collective. */
#ifndef METHOD_H
#define METHOD_H

#include "workload.h"

typedef struct method {
    /* NULL if it cannot run on this backend. */
    void *(*open)(const workload *load);
    /* Returns when the ghosts are written and the stream is idle. */
    void (*exchange)(void *state);
    void (*close)(void *state);
} method;

extern const method per_list_method, datatype_method, petsc_method;

/* Around all use of petsc_method. */
void petsc_start(bool gpu_aware);
void petsc_stop(void);

#endif
