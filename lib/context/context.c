#include "context/context.h"

static slv_status read_options(const slv_context_options *given, slvi_settings *settings)
{
    SLVI_TRY(slvi_settings_read(settings));
    if (!given)
        return SLV_OK;
    slv_context_options options;
    SLVI_TRY(slvi_read_sized(given, "slv_context_options", sizeof options, &options));
    if (!(options.timeout >= 0 && options.timeout <= SLVI_MAX_TIMEOUT))
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the timeout is %g; give up to %.0f seconds, or 0 for the default",
                         options.timeout, SLVI_MAX_TIMEOUT);
    if (options.backend)
        settings->backend = options.backend;
    if (options.transport)
        settings->transport = options.transport;
    if (options.device >= 0)
        settings->device = options.device;
    if (options.timeout > 0)
        settings->timeout = options.timeout;
    settings->verify |= options.verify;
    settings->progress_thread |= options.progress_thread;
    settings->stats |= options.stats;
    return SLV_OK;
}

static slv_status check_threading(void)
{
    static const char *const names[] = {"SINGLE", "FUNNELED", "SERIALIZED"};
    int level;
    SLVI_TRY(SLVI_MPI(MPI_Query_thread(&level)));
    if (level == MPI_THREAD_MULTIPLE)
        return SLV_OK;
    return SLVI_FAIL(SLV_ERR_UNSUPPORTED,
                     "the progress thread (SELVAGE_PROGRESS_THREAD) needs MPI_Init_thread to provide "
                     "MPI_THREAD_MULTIPLE, and this program has MPI_THREAD_%s",
                     names[(level >= MPI_THREAD_FUNNELED) + (level >= MPI_THREAD_SERIALIZED)]);
}

static slv_status set_up(slv_context *context, const slvi_settings *settings)
{
    context->verify = settings->verify;
    context->message_bytes = settings->message_bytes;
    context->ferried_bytes = settings->ferried_bytes;
    context->queue_direct = settings->queue_direct;
    context->max_plans = (int)settings->max_plans;
    context->info.rank = context->comm.rank;
    context->info.nranks = context->comm.size;
    context->info.timeout = settings->timeout;
    context->info.progress_thread = settings->progress_thread;
    SLVI_TRY(slvi_context_choose(context, settings));
    if (settings->stats)
        SLVI_TRY(slvi_agree(&context->comm, slvi_ledger_open(&context->ledger, &context->comm)));
    return slvi_agree(&context->comm,
                      slvi_choice_parse(context, context->device, settings->transport, &context->choice));
}

slv_status slv_context_create(MPI_Comm users, const slv_context_options *options, slv_context **context)
{
    slvi_comm comm;
    slv_status status = slvi_comm_init(users, &comm);
    if (status != SLV_OK) {
        slvi_comm_free(&comm);
        return status;
    }
    slvi_settings settings = {0};
    slv_context *made = NULL;
    status = context ? read_options(options, &settings) : SLVI_FAIL(SLV_ERR_ARGUMENT, "context is NULL");
    if (status == SLV_OK && settings.progress_thread)
        status = check_threading();
    if (status == SLV_OK)
        status = SLVI_NEW(made, 1);
    const slvi_claim claims[] = {
        {"SELVAGE_VERIFY", settings.verify, false},
        {"SELVAGE_PROGRESS_THREAD", settings.progress_thread, false},
        {"SELVAGE_STATS", settings.stats, false},
        {"SELVAGE_TEST_MESSAGE_BYTES", settings.message_bytes, true},
    };
    status = slvi_agree_on(&comm, status, claims, SLVI_COUNT(claims));
    if (status != SLV_OK) {
        free(made);
        slvi_comm_free(&comm);
        return status;
    }
    made->comm = comm;
    made->references = 1;
    status = set_up(made, &settings);
    if (status == SLV_OK)
        *context = made;
    else
        slvi_context_release(made);
    return status;
}

void slvi_context_release(slv_context *context)
{
    if (!context || --context->references > 0)
        return;
    slvi_ledger_free(&context->ledger);
    slvi_shared_abandon(context);
    slv_device_close(context->host);
    slv_device_close(context->device);
    slvi_comm_free(&context->comm);
    free(context);
}

slv_status slv_context_destroy(slv_context *context)
{
    if (!context)
        return SLV_OK;
    slvi_ledger_close(&context->ledger);
    slv_status status = slvi_mpi_running() ? slvi_shared_collect(context) : SLV_OK;
    slvi_context_release(context);
    return status;
}

const slv_context_info *slv_context_describe(const slv_context *context)
{
    return context ? &context->info : NULL;
}

slv_device *slv_context_device(const slv_context *context)
{
    return context ? context->device : NULL;
}

slv_status slvi_context_device_for(const slv_context *context, slv_memory memory, slv_device **device)
{
    if (memory != SLV_MEMORY_DEVICE && memory != SLV_MEMORY_HOST)
        return SLVI_FAIL(SLV_ERR_ARGUMENT, "the fields' memory must be SLV_MEMORY_DEVICE or SLV_MEMORY_HOST");
    *device = memory == SLV_MEMORY_HOST ? context->host : context->device;
    return SLV_OK;
}
