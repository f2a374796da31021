/* Which transports the user allows. */
#ifndef SLVI_CHOICE_H
#define SLVI_CHOICE_H

#include <selvage/status.h>

/* Fastest first, which is the order that `auto` tries. */
typedef enum slvi_transport_id {
    SLVI_SELF,
    SLVI_PEER,
    SLVI_DIRECT,
    SLVI_STAGED,
    SLVI_TRANSPORTS
} slvi_transport_id;

extern const char *const slvi_transport_names[SLVI_TRANSPORTS];

typedef struct slvi_choice {
    bool automatic;
    bool allows[SLVI_TRANSPORTS];
} slvi_choice;

/* Reads "auto" or a list of names. `why_not_direct` is NULL, or says why MPI cannot take the fields' memory:
 * a choice that leaves no other way is then refused. */
slv_status slvi_choice_parse(const char *text, const char *why_not_direct, slvi_choice *choice);

#endif
