/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF. */
#include "comm/hook.h"

static int on_deletion(MPI_Comm comm SLVI_UNUSED, int key SLVI_UNUSED, void *value, void *extra SLVI_UNUSED)
{
    slvi_hook *hook = value;
    void (*call)(void *) = hook->call;
    hook->call = NULL;
    if (call)
        call(hook->argument);
    return MPI_SUCCESS;
}

slv_status slvi_hook_add(slvi_hook *hook, void (*call)(void *argument), void *argument)
{
    SLVI_TRY(SLVI_MPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_deletion, &hook->key, NULL)));
    SLVI_TRY(SLVI_MPI(MPI_Comm_set_attr(MPI_COMM_SELF, hook->key, hook)));
    hook->call = call;
    hook->argument = argument;
    return SLV_OK;
}

void slvi_hook_remove(slvi_hook *hook)
{
    if (!hook->call)
        return;
    hook->call = NULL;
    MPI_Comm_delete_attr(MPI_COMM_SELF, hook->key);
    MPI_Comm_free_keyval(&hook->key);
}
