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

/* Adds a letter with no data of its own. Such mail is freed with free(mail->letters). */
slv_status slvi_mail_note(slvi_mail *mail, int rank, int64_t bytes, void *data);

/* Collective. Notes the size of each letter that will come, in rising order of rank. At most one goes to each
 * rank. The status is this rank's alone, and must be agreed on before the next announcement. */
slv_status slvi_mail_announce(const slvi_comm *comm, slv_status status, const slvi_mail *out, slvi_mail *in);

slv_status slvi_mail_move(const slvi_comm *comm, slv_status status, const slvi_mail *out,
                          const slvi_mail *in);

/* A collective step. Moves letters whose sizes both ends know. */
static inline slv_status slvi_mail_carry(const slvi_comm *comm, slv_status status, const slvi_mail *out,
                                         const slvi_mail *in)
{
    const slv_status agreed = slvi_mail_move(comm, status, out, in);
    return agreed != SLV_OK ? agreed : status;
}

/* Gives each noted letter its own data. */
slv_status slvi_mail_make_room(slvi_mail *in);

/* A collective step, which does all three. */
static inline slv_status slvi_mail_deliver(const slvi_comm *comm, slv_status status, const slvi_mail *out,
                                           slvi_mail *in)
{
    status = slvi_mail_announce(comm, status, out, in);
    return slvi_mail_carry(comm, status == SLV_OK ? slvi_mail_make_room(in) : status, out, in);
}

/* Groups items by the rank that each goes to, and otherwise keeps their order. `*order` lists them so, and
 * each note's `bytes` counts a rank's items. */
slv_status slvi_mail_sort(const int64_t *ranks, int64_t count, int64_t **order, slvi_mail *notes);

/* A collective step for ranks that name each other: each of `peers`, which rise, gets its item of `out`
 * and gives one for `in`. */
slv_status slvi_mail_swap(const slvi_comm *comm, slv_status status, const int *peers, int npeers,
                          const void *out, void *in, size_t item_bytes);

#endif
