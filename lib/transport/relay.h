/* A relay hands a plan's MPI requests to the context's progress thread.
 *
 * To the device, the thread is one more peer. The pack raises a flag for it; it then starts the requests,
 * and raises its own flag when they have all completed. A pack follows the last unpack, so that first flag
 * also says that the receive buffers are free. */
#ifndef SLVI_RELAY_H
#define SLVI_RELAY_H

#include "transport/connections.h"

typedef struct slvi_relay slvi_relay;

/* Takes the connections's requests away, and adds the thread to its signals. Free it even after a failure. */
slv_status slvi_relay_create(slvi_connections *connections, slvi_relay **made);

/* Gives the requests back. */
void slvi_relay_destroy(slvi_relay *relay);

/* Tells the thread that one more pack has been queued. */
void slvi_relay_expect(slvi_relay *relay);

/* The thread leaves the requests alone from now on, and a wait for its flag fails at once. */
void slvi_relay_abandon(slvi_relay *relay);

/* Whether any step that it has been told of is still to be delivered. */
bool slvi_relay_is_busy(const slvi_relay *relay);

/* What MPI has told the thread, if it has failed. */
slv_status slvi_relay_status(const slvi_relay *relay);

/* Whether a message to or from this peer is still on its way. */
bool slvi_relay_awaits(slvi_relay *relay, int peer);

#endif
