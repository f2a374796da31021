/* Describing a failure once, where it is found. */
#ifndef SLVI_ERROR_H
#define SLVI_ERROR_H

#include <selvage/status.h>

SLV_BEGIN_DECLS

#define SLVI_MESSAGE_BYTES 1024
#define SLVI_UNUSED __attribute__((unused))
#define SLVI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void slvi_error_set(const char *format, ...) SLVI_PRINTF(1);

/* This thread's message, to append to or to replace with another rank's. */
char *slvi_error_buffer(void);

/* The rank that leads this process's messages from now on. */
void slvi_error_set_rank(int rank);

/* Appends to the string in `text`, and cuts what does not fit. */
void slvi_append(char *text, size_t size, const char *format, ...) SLVI_PRINTF(3);

/* Sets the message, and has the value `status`. */
#define SLVI_FAIL(status, ...) (slvi_error_set(__VA_ARGS__), (slv_status)(status))

/* Returns from the calling function unless `call` succeeds. */
#define SLVI_TRY(call) \
    do { \
        slv_status tried_ = (call); \
        if (tried_ != SLV_OK) \
            return tried_; \
    } while (0)

/* Refuses a null argument by name. */
#define SLVI_NEED(pointer) \
    do { \
        if (!(pointer)) \
            return SLVI_FAIL(SLV_ERR_ARGUMENT, "%s is NULL", #pointer); \
    } while (0)

SLV_END_DECLS

#endif
