/* selvage-test [FILE-OR-TEST]...: runs every test, or those named, as in `selvage-test order timeouts`. */
#include "harness.h"

#include <time.h>

typedef struct test {
    const char *file, *name;
    void (*body)(void);
    unsigned needed;
} test;

static test tests[1024];
static int ntests;
static const test *current;

int rank, nranks;
slv_context *context;
slv_device *device;
slv_stream *stream;
const char *transports[4];
char circumstances[512];

void register_test(const char *file, const char *name, void (*body)(void), unsigned needed)
{
    const char *slash = strrchr(file, '/');
    tests[ntests++] = (test){slash ? slash + 1 : file, name, body, needed};
}

void destroy_context(void)
{
    OK(slv_stream_destroy(stream));
    OK(slv_context_destroy(context));
    stream = NULL;
    context = NULL;
}

void renew_context(const char *name, const char *value)
{
    char before[64] = "";
    destroy_context();
    if (name) {
        snprintf(before, sizeof before, "%s", getenv(name) ? getenv(name) : "");
        setenv(name, value, 1);
    }
    OK(slv_context_create(MPI_COMM_WORLD, NULL, &context));
    if (name)
        setenv(name, before, 1);
    device = slv_context_device(context);
    OK(slv_stream_create(device, SLV_PRIORITY_NORMAL, &stream));
}

bool backend_is(const char *name)
{
    return strcmp(getenv("SELVAGE_BACKEND"), name) == 0; /* NOLINT: main sets it */
}

void *allocate(slv_memory kind, size_t bytes)
{
    void *memory;
    OK(slv_alloc(device, kind, bytes, &memory));
    return memory;
}

void *zeros(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    REQUIRE(memory, "out of memory");
    return memory;
}

void *placed(slv_memory kind, const void *data, size_t bytes)
{
    void *memory = kind == SLV_MEMORY_HOST ? zeros((int64_t)bytes, 1) : allocate(kind, bytes);
    if (data && kind == SLV_MEMORY_HOST) {
        memcpy(memory, data, bytes);
    } else if (data) {
        delay_stream(stream, 50);
        OK(slv_memcpy(memory, data, bytes, stream));
    }
    return memory;
}

void release(slv_memory kind, void *memory)
{
    OK(slv_stream_sync(stream));
    if (kind == SLV_MEMORY_HOST)
        free(memory);
    else
        OK(slv_free(device, memory));
}

void copy_now(void *to, const void *from, size_t bytes)
{
    OK(slv_memcpy(to, from, bytes, stream));
    OK(slv_stream_sync(stream));
}

slv_plan *plan_on(const char *transport, slv_pattern *pattern, slv_type type, int64_t nfields)
{
    slv_group group = slv_group_of(pattern, type, nfields);
    slv_plan_options options = slv_plan_defaults();
    options.transport = transport;
    slv_plan *plan;
    OK(slv_plan_create_groups(&group, 1, &options, &plan));
    return plan;
}

void pause_for(int microseconds)
{
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000L}, NULL);
}

static void sleeping_kernel(const void *microseconds)
{
    pause_for(*(const int *)microseconds);
}

void delay_stream(slv_stream *delayed, int microseconds)
{
    OK(slv_launch_host(sleeping_kernel, &microseconds, sizeof microseconds, delayed));
}

uint64_t scramble(uint64_t seed, int64_t value)
{
    return cli_hash(seed, (uint64_t)value);
}

long number_from_environment(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

START_TEST(run_current)
{
    const spy_holdings before = spy_held();
    circumstances[0] = '\0';
    renew_context(NULL, NULL);
    int count = 0;
    transports[count++] = "staged";
    if (slv_context_describe(context)->node_size == nranks)
        transports[count++] = "peer";
    transports[count] = slv_context_describe(context)->gpu_aware ? "direct" : NULL;
    current->body();
    destroy_context();
    const spy_holdings after = spy_held();
    REQUIRE(after.host == before.host && after.device == before.device,
            "%ld host allocations and %ld device objects leaked", after.host - before.host,
            after.device - before.device);
}
END_TEST

/* A rank that fails leaves the others inside some collective call, so it ends the job. */
static void run(const test *one)
{
    current = one;
    Suite *suite = suite_create(one->file);
    TCase *group = tcase_create(one->name);
    tcase_add_test(group, run_current);
    suite_add_tcase(suite, group);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    double start = MPI_Wtime();
    srunner_run_all(runner, CK_SILENT);
    if (srunner_ntests_failed(runner) > 0) {
        TestResult *result = srunner_failures(runner)[0];
        fprintf(stderr, "FAIL %s on rank %d of %d: %s:%d: %s\n     %s\n", one->name, rank, nranks,
                tr_lfile(result), tr_lno(result), tr_msg(result), circumstances);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    srunner_free(runner);
    cli_barrier();
    if (getenv("VERBOSE"))
        cli_print("ok %s (%.2f s)\n", one->name, MPI_Wtime() - start);
}

static bool is_selected(const test *one, int argc, char **argv)
{
    bool selected = argc == 1 && !(one->needed & BY_NAME);
    for (int i = 1; i < argc; i++) {
        size_t length = strlen(argv[i]);
        bool in_file = strncmp(one->file, argv[i], length) == 0 && one->file[length] == '.';
        selected = selected || strcmp(one->name, argv[i]) == 0 || (in_file && !(one->needed & BY_NAME));
    }
    return selected;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    rank = cli_rank();
    nranks = cli_nranks();
    setenv("SELVAGE_BACKEND", "host", 0);
    setenv("SELVAGE_TIMEOUT", "60", 0);
    unsigned available = BY_NAME | (nranks > 1 ? PEERS : 0) | (backend_is("strict") ? STRICT : 0) |
                         (backend_is("hip") ? GPU : 0) | (backend_is("host") ? 0 : GRAPHS);
    int passed = 0;
    for (const test *one = tests; one < tests + ntests; one++)
        if (is_selected(one, argc, argv) && !(one->needed & ~available)) {
            run(one);
            passed++;
        }
    cli_print("%d tests passed\n", passed);
    MPI_Finalize();
    return passed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
