/* Sparse exchange of host bytes: no rank knows beforehand who will write to it. */
#ifndef SLVI_MAIL_H
#define SLVI_MAIL_H

#include "comm/comm.h"

typedef struct slvi_letter {
    int rank;
    int64_t bytes;
    void *data;
} slvi_letter;

/* It starts as zero, and owns its letters' data. */
typedef struct slvi_mail {
    slvi_letter *letters;
    int count;
} slvi_mail;

/* Adds a zeroed letter, and points the pointer whose address is given at its data. */
slv_status slvi_mail_add(slvi_mail *mail, int rank, int64_t bytes, void *pointer_address);
void slvi_mail_free(slvi_mail *mail);

/* A collective step. At most one letter goes to each rank. `in` comes sorted by rank. */
slv_status slvi_mail_deliver(const slvi_comm *comm, slv_status status, const slvi_mail *out, slvi_mail *in);

/* A collective step for ranks that name each other: each of `peers`, which rise, gets its item of `out`
 * and gives one for `in`. */
slv_status slvi_mail_swap(const slvi_comm *comm, slv_status status, const int *peers, int npeers,
                          const void *out, void *in, size_t item_bytes);

#endif
