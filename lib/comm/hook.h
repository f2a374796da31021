/* A call made as MPI_Finalize begins, while MPI still works. */
#ifndef SLVI_HOOK_H
#define SLVI_HOOK_H

#include "comm/comm.h"

/* It starts as zero, and must stay where it is until it has been called or removed. */
typedef struct slvi_hook {
    void (*call)(void *argument); /* NULL unless it is still to come. */
    void *argument;
    int key;
} slvi_hook;

/* Hooks are called in the reverse order of their adding. */
slv_status slvi_hook_add(slvi_hook *hook, void (*call)(void *argument), void *argument);
void slvi_hook_remove(slvi_hook *hook);

#endif
