#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static _Thread_local char message[SLVI_MESSAGE_BYTES];
static atomic_int message_rank = -1;

void slvi_error_set(const char *format, ...)
{
    int rank = message_rank;
    size_t used = rank < 0 ? 0 : (size_t)snprintf(message, sizeof message, "rank %d: ", rank);
    va_list values;
    va_start(values, format);
    vsnprintf(message + used, sizeof message - used, format, values);
    va_end(values);
}

char *slvi_error_buffer(void)
{
    return message;
}

void slvi_error_set_rank(int rank)
{
    message_rank = rank;
}

void slvi_append(char *text, size_t size, const char *format, ...)
{
    size_t used = strlen(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text + used, size - used, format, values);
    va_end(values);
}

const char *slv_error_message(void)
{
    return message;
}

const char *slv_status_name(slv_status status)
{
#define NAME(status) [status] = #status
    static const char *const names[] = {
        NAME(SLV_OK),          NAME(SLV_ERR_ARGUMENT),    NAME(SLV_ERR_MISMATCH),
        NAME(SLV_ERR_STATE),   NAME(SLV_ERR_UNSUPPORTED), NAME(SLV_ERR_LIMIT),
        NAME(SLV_ERR_MEMORY),  NAME(SLV_ERR_DEVICE),      NAME(SLV_ERR_MPI),
        NAME(SLV_ERR_TIMEOUT), NAME(SLV_ERR_CORRUPT),     NAME(SLV_ERR_FILE),
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "an unknown status";
}
