/* The communicator of the `ccl` transport. It takes seconds and much memory to make, and its end involves the
 * other ranks, so a context has just one, which all of its plans share.
 *
 * Its messages have no tags, and match in the order in which they are queued. After any failure the ranks no
 * longer agree on that order, so the communicator is aborted for good, and with it all of those plans. */
#ifndef SLVI_CCL_COMM_H
#define SLVI_CCL_COMM_H

#include "device/stamps.h"
#include "transport/transport.h"

#include <pthread.h>

/* How long the host waits for the vendor's library to abort or destroy a communicator. */
#define SLVI_CCL_SECONDS_TO_END 5.0

typedef struct slvi_ccl_comm slvi_ccl_comm;

typedef struct slvi_ccl_message {
    const slvi_link *link;
    char *start;  /* In device memory. */
    size_t bytes; /* The last of them are its stamp. */
} slvi_ccl_message;

/* The messages of one plan, which are queued together. */
typedef struct slvi_ccl_group {
    slvi_ccl_comm *comm; /* NULL while it is not attached. */
    const slvi_connections *connections;
    slvi_ccl_message *messages[2]; /* By slv_way. */
    int count[2];
    slvi_stamp_report *report;
    void *state; /* The provider's own. */

    /* The communicator's lock guards the rest. */
    double limit;   /* The seconds for which the device may wait for the messages. */
    bool timed_out; /* It waited for longer than that, which is why the communicator was aborted. */
    uint64_t watched_step;
    double watched_since;
    struct slvi_ccl_group *next;
} slvi_ccl_group;

/* What moves the messages: the vendor's library on a GPU, and an imitation of it on `strict`. */
typedef struct slvi_ccl_provider {
    /* Queues all of a group's sends and receives. */
    slv_status (*queue)(slvi_ccl_group *group, slv_stream *stream);
    /* A collective step. */
    slv_status (*connect)(slvi_ccl_comm *comm, const slv_context *context);
    /* Local. It returns false if the communicator is still in use, and so must never be freed. */
    bool (*disconnect)(slvi_ccl_comm *comm);
    /* These may be NULL. A group is closed even if it failed to open. */
    slv_status (*open_group)(slvi_ccl_group *group);
    void (*close_group)(slvi_ccl_group *group);
} slvi_ccl_provider;

extern const slvi_ccl_provider slvi_ccl_vendor_provider, slvi_ccl_strict_provider;

struct slvi_ccl_comm {
    const slvi_ccl_provider *provider;
    void *state; /* The provider's own. */
    bool connected;

    pthread_mutex_t lock; /* It guards the rest, which the vendor provider's thread uses too. */
    pthread_cond_t changed;
    slvi_ccl_group *groups;
    slv_status fault; /* Why it was aborted, or SLV_OK. */
    char fault_text[SLVI_MESSAGE_BYTES];
};

/* Local. Gives the context a communicator, not yet connected, unless it has one. */
slv_status slvi_ccl_require(slv_context *context);

/* A collective step. It fails, with the original reason, if any rank has aborted the communicator. */
slv_status slvi_ccl_connect(const slv_context *context);

/* The group must stay where it is until it is detached, which it must be even after a failure. */
slv_status slvi_ccl_attach(slvi_ccl_comm *comm, slvi_ccl_group *group, double limit);
void slvi_ccl_detach(slvi_ccl_group *group);

void slvi_ccl_set_limit(slvi_ccl_group *group, double limit);

/* Makes all queued sends and receives give up. The reason is `status` with this thread's error message,
 * unless there is one already. The second form is for a caller that holds the lock. */
void slvi_ccl_abort(slvi_ccl_comm *comm, slv_status status);
void slvi_ccl_abort_locked(slvi_ccl_comm *comm, slv_status status);

/* Under the lock. Fails if the communicator has been aborted. */
slv_status slvi_ccl_status_locked(const slvi_ccl_comm *comm);

/* Fails if the communicator has been aborted for any reason but this group's own timeout. */
slv_status slvi_ccl_group_status(const slvi_ccl_group *group);

#endif
