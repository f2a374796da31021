/* selvage-cxx FOLDER: tests <selvage.hpp> on the backend that SELVAGE_BACKEND names. It writes files in the
 * folder. Without one, it tests only that unwinding leaves MPI running. */
#include "expect.hpp"

/* An exception that unwinds through the runtime must leave MPI running, for the handler's sake. */
static int test_runtime()
{
    try {
        const selvage::runtime mpi;
        throw std::runtime_error("unwinding");
    } catch (const std::runtime_error &) {
        EXPECT(slv_mpi_is_running());
    }
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return test_runtime();
    try {
        const selvage::runtime mpi(&argc, &argv);
        selvage::context world(MPI_COMM_WORLD);
        int passed = test_exchanges(world);
        passed += test_collectives(world);
        passed += test_arrays(world, argv[1]);
        passed += test_fused(world);
        passed += test_unwinding();
        const bool has_graphs = std::string(world.device().describe().backend) != "host";
        passed += has_graphs ? test_graphs() : 0;
        if (world.rank() == 0)
            std::printf("%d tests passed, %d skipped\n", passed, has_graphs ? 0 : 1);
        world.close();
        EXPECT(!world);
    } catch (const std::exception &thrown) {
        fail(__FILE__, __LINE__, thrown.what());
    }
    EXPECT(!slv_mpi_is_running());
    return 0;
}
