/* selvage-cxx FOLDER: tests <selvage.hpp> on the backend that SELVAGE_BACKEND names. It writes files in the
 * folder. */
#include "expect.hpp"

int main(int argc, char **argv)
{
    try {
        const selvage::runtime mpi(&argc, &argv);
        EXPECT(argc == 2);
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
    return 0;
}
