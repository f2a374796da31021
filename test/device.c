/* The device API on any backend, and what is special about strict. */
#include "harness.h"

#include <math.h>
#include <unistd.h>

#ifdef WITH_HIP
#include "native.h"
#endif

TEST(devices_are_counted_opened_and_described, ANYWHERE)
{
    const slv_device_info *info = slv_device_describe(device);
    int count;
    OK(slv_device_count(info->backend, &count));
    ck_assert(count >= 1 && count == slv_context_describe(context)->device_count && info->ordinal < count);
    ck_assert(backend_is(info->backend) && *info->name && info->memory_bytes > 0 && info->processors > 0);
    ck_assert(info->is_gpu ? info->wavefront % 32 == 0 && *info->id : info->wavefront == 1);
    slv_device *other;
    REFUSED(slv_device_open(info->backend, count, &other), SLV_ERR_ARGUMENT, "there is no device");
    REFUSED(slv_device_count("opencl", &count), SLV_ERR_ARGUMENT, "the choices are");

    void *memory;
    OK(slv_device_open(info->backend, info->ordinal, &other));
    OK(slv_alloc(other, SLV_MEMORY_DEVICE, 10, &memory));
    slv_device_close(other);
    OK(slv_free(other, memory));
}

TEST(memory_is_copied_filled_and_told_apart, ANYWHERE)
{
    char text[] = "abcdefgh", *on_device = allocate(SLV_MEMORY_DEVICE, 16),
         *pinned = allocate(SLV_MEMORY_PINNED, 16);
    ck_assert((uintptr_t)on_device % 256 == 0 && (uintptr_t)pinned % 256 == 0);
    OK(slv_memcpy(on_device, text, 8, stream));
    OK(slv_memset(on_device + 2, 'x', 3, stream));
    OK(slv_memcpy(on_device + 8, on_device, 8, stream));
    copy_now(pinned, on_device, 16);
    ck_assert_mem_eq(pinned, "abxxxfghabxxxfgh", 16);

    const void *pointers[] = {
        [SLV_MEMORY_DEVICE] = on_device + 15, [SLV_MEMORY_PINNED] = pinned, [SLV_MEMORY_HOST] = text};
    for (int i = 0; i < COUNT(pointers); i++) {
        slv_memory kind;
        OK(slv_memory_of(device, pointers[i], &kind));
        ck_assert_int_eq(kind, backend_is("host") ? SLV_MEMORY_HOST : i);
    }
    OK(slv_free(device, pinned));
    OK(slv_free(device, on_device));
    ck_assert_ptr_null(allocate(SLV_MEMORY_DEVICE, 0));
    void *memory;
    REFUSED(slv_alloc(device, SLV_MEMORY_DEVICE, (size_t)-8, &memory), SLV_ERR_LIMIT, "overflow");
    REFUSED(slv_alloc(device, SLV_MEMORY_DEVICE, (size_t)1 << 55, &memory), SLV_ERR_MEMORY, "");
}

TEST(events_order_streams_and_measure_time, ANYWHERE)
{
    slv_stream *urgent;
    slv_event *start, *stop, *plain;
    OK(slv_stream_create(device, SLV_PRIORITY_HIGH, &urgent));
    OK(slv_event_create(device, true, &start));
    OK(slv_event_create(device, true, &stop));
    OK(slv_event_create(device, false, &plain));
    char *bytes = allocate(SLV_MEMORY_PINNED, 2);
    bool done;
    double seconds;
    OK(slv_event_query(plain, &done));
    ck_assert(done);
    REFUSED(slv_event_elapsed(start, stop, &seconds), SLV_ERR_STATE, "recorded");
    REFUSED(slv_event_elapsed(start, plain, &seconds), SLV_ERR_ARGUMENT, "timed");

    OK(slv_event_record(start, stream));
    OK(slv_event_sync(start));
    delay_stream(stream, 5000);
    OK(slv_memset(bytes, 7, 1, stream));
    OK(slv_event_record(stop, stream));
    OK(slv_stream_wait(urgent, stop));
    OK(slv_memcpy(bytes + 1, bytes, 1, urgent));
    OK(slv_event_record(plain, urgent));
    for (done = false; !done; pause_for(100))
        OK(slv_event_query(plain, &done));
    ck_assert_int_eq(bytes[1], 7);
    OK(slv_event_elapsed(start, stop, &seconds));
    ck_assert_double_ge(seconds, 0.004);

    OK(slv_free(device, bytes));
    slv_event_destroy(plain);
    slv_event_destroy(stop);
    slv_event_destroy(start);
    OK(slv_stream_destroy(urgent));
}

TEST(the_null_stream_wraps_to_the_default_one, ANYWHERE)
{
    slv_stream *wrapped;
    OK(slv_stream_wrap(device, NULL, &wrapped));
    ck_assert_ptr_null(slv_stream_native(wrapped));
    char *byte = allocate(SLV_MEMORY_PINNED, 1);
    OK(slv_memset(byte, 9, 1, wrapped));
    OK(slv_stream_destroy(wrapped));
    OK(slv_stream_sync(slv_default_stream(device)));
    ck_assert_int_eq(*byte, 9);
    OK(slv_free(device, byte));
    REFUSED(SLV_HIP(1), SLV_ERR_DEVICE, "device.c:");
}

#ifdef WITH_HIP
TEST(native_streams_memory_and_errors, GPU)
{
    void *native = native_stream_create();
    slv_stream *wrapped;
    OK(slv_stream_wrap(device, native, &wrapped));
    ck_assert_ptr_eq(slv_stream_native(wrapped), native);
    int *managed = native_managed_int(), found;
    slv_memory kind;
    OK(slv_memory_of(device, managed, &kind));
    ck_assert_int_eq(kind, SLV_MEMORY_MANAGED);
    OK(native_store(managed, 42, 1, wrapped));
    OK(slv_memcpy(&found, managed, sizeof found, wrapped));
    OK(slv_stream_sync(wrapped));
    ck_assert_int_eq(found, 42);
    REFUSED(native_store(managed, 0, 1 << 20, wrapped), SLV_ERR_DEVICE, "native.hip:");
    OK(slv_stream_destroy(wrapped));
    OK(native_destroy(native, managed));
}
#endif

/* The kernel reads memory for us, and says when it cannot. */
static bool is_readable(const void *pointer)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    bool readable = write(ends[1], pointer, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

static void increment(const void *arguments)
{
    **(int *const *)arguments += 1;
}

TEST(strict_poisons_new_memory_and_guards_the_devices, STRICT)
{
    for (int aware = 0; aware < 2; aware++) {
        renew_context("SELVAGE_GPU_AWARE", aware ? "1" : "0");
        double found = 0, *memory = allocate(SLV_MEMORY_DEVICE, sizeof found);
        copy_now(&found, memory, sizeof found);
        ck_assert(isnan(found));
        ck_assert(is_readable(memory) == aware);
        REFUSED(slv_memcpy(&found, (char *)memory + 1, sizeof found, stream), SLV_ERR_ARGUMENT,
                "past the end");
        OK(slv_free(device, memory));
        REFUSED(slv_free(device, memory), SLV_ERR_ARGUMENT, "freed already");
    }
}

TEST(strict_runs_only_what_is_waited_for_and_refuses_to_free_it, STRICT)
{
    renew_context("SELVAGE_STRICT_SEED", "0");
    int *count = allocate(SLV_MEMORY_PINNED, sizeof *count);
    *count = 0;
    slv_event *event;
    bool done;
    OK(slv_event_create(device, false, &event));
    OK(slv_launch_host(increment, &count, sizeof count, stream));
    OK(slv_event_record(event, stream));
    OK(slv_launch_host(increment, &count, sizeof count, stream));
    OK(slv_stream_sync(slv_default_stream(device)));
    OK(slv_event_query(event, &done));
    ck_assert(!done && *count == 0);
    OK(slv_event_sync(event));
    ck_assert_int_eq(*count, 1);
    REFUSED(slv_free(device, count), SLV_ERR_STATE, "a queued host function uses it");
    OK(slv_stream_sync(stream));
    ck_assert_int_eq(*count, 2);
    OK(slv_memset(count, 0, 1, stream));
    REFUSED(slv_free(device, count), SLV_ERR_STATE, "a queued copy or memset");
    OK(slv_stream_sync(stream));
    OK(slv_free(device, count));
    slv_event_destroy(event);
}

/* Which of two unordered writes lands last. */
static char race_with_seed(int seed)
{
    char text[16];
    snprintf(text, sizeof text, "%d", seed);
    renew_context("SELVAGE_STRICT_SEED", text);
    char *byte = allocate(SLV_MEMORY_PINNED, 1);
    OK(slv_memset(byte, 1, 1, stream));
    OK(slv_memset(byte, 2, 1, slv_default_stream(device)));
    OK(slv_stream_sync(slv_default_stream(device)));
    OK(slv_stream_sync(stream));
    char winner = *byte;
    OK(slv_free(device, byte));
    return winner;
}

TEST(a_strict_seed_picks_a_legal_order_and_repeats_it, STRICT)
{
    int winners = 0;
    for (int seed = 1; seed <= 8; seed++) {
        char winner = race_with_seed(seed);
        ck_assert_int_eq(race_with_seed(seed), winner);
        winners |= winner;
    }
    ck_assert_int_eq(winners, 3);
}
