/* Every test runs on all ranks, with a fresh context on the backend that SELVAGE_BACKEND names, and must
 * leave no memory, stream or event behind. */
#ifndef HARNESS_H
#define HARNESS_H

#include "cli/cli.h"
#include "spy.h"

#include <check.h>
#include <inttypes.h>
#include <selvage.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

extern int rank, nranks;
extern slv_context *context;
extern slv_device *device;
extern slv_stream *stream;

/* The names of the transports that work between all the ranks of this job, ended by NULL. */
extern const char *transports[];
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define FOR_EACH_TRANSPORT(name) for (const char **next_ = transports, *name; (name = *next_); next_++)

/* Printed with a failure, to say which case of a loop it was. */
extern char circumstances[512];
#define NOTE(...) snprintf(circumstances, sizeof circumstances, __VA_ARGS__)

typedef enum needs { ANYWHERE = 0, PEERS = 1, STRICT = 2, GPU = 4, BY_NAME = 8, GRAPHS = 16 } needs;

void register_test(const char *file, const char *name, void (*body)(void), unsigned needed);

/* Defines a test. It counts as skipped where the job lacks what it needs: two ranks (PEERS), a certain
 * backend (STRICT, GPU) or any that has graphs (GRAPHS). A BY_NAME test runs only if the command line names
 * it. */
#define TEST(name, needed) \
    static void name(void); \
    __attribute__((constructor)) static void register_##name(void) \
    { \
        register_test(__FILE__, #name, name, needed); \
    } \
    static void name(void)

/* Leaves a test that cannot go on here, from any function that it calls, so that it counts as skipped. A test
 * never leaves by a bare `return`, which would count as a pass. Free what the test holds first. */
__attribute__((noreturn)) void skip(const char *reason);

/* For tests of the waits that block the host because MPI may copy through streams of its own. */
void skip_unless_mpi_needs_streams(void);

/* Check's own assertions write to a file even when they pass, which is too slow for loops. */
#define REQUIRE(condition, ...) \
    do { \
        if (!(condition)) { \
            ck_abort_msg(__VA_ARGS__); \
            abort(); \
        } \
    } while (0)

#define OK(call) REQUIRE((call) == SLV_OK, "%s: %s", #call, slv_error_message())

#define REFUSED(call, wanted, words) \
    do { \
        slv_status got_ = (call); \
        REQUIRE(got_ == (wanted) && strstr(slv_error_message(), words), \
                "%s gave %s, '%s'; expected %s, '%s'", #call, slv_status_name(got_), \
                got_ == SLV_OK ? "" : slv_error_message(), #wanted, words); \
    } while (0)

/* Replaces the context, to take up changed settings. `name` is unset again afterwards, if it was before. */
void renew_context(const char *name, const char *value);
void destroy_context(void);

bool backend_is(const char *name);
void *allocate(slv_memory kind, size_t bytes);
void *zeros(int64_t count, size_t size);
/* Memory of any kind, into which a slow stream is copying `data`, unless that is NULL. */
void *placed(slv_memory kind, const void *data, size_t bytes);
void release(slv_memory kind, void *memory);
void copy_now(void *to, const void *from, size_t bytes);
slv_plan *plan_on(const char *transport, slv_pattern *pattern, slv_type type, int64_t nfields);

void pause_for(int microseconds);
/* Keeps the stream busy for a while, as a slow kernel would. */
void delay_stream(slv_stream *delayed, int microseconds);

uint64_t scramble(uint64_t seed, int64_t value);
long number_from_environment(const char *name, long otherwise);

#endif
