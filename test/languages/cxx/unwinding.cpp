/* Rank 0 throws while the other ranks are elsewhere. */
#include "expect.hpp"

namespace {

struct users_exception {};

enum class moment { idle, in_flight, waited };

/* Runs `others` on every rank but 0, which throws at the given moment of an exchange that only it starts. Its
 * message is above any eager limit. */
template <class Function>
void throw_on_rank_0(const char *transport, moment when, double timeout, Function others)
{
    slv_context_options options = slv_context_defaults();
    options.transport = transport;
    options.timeout = timeout;
    selvage::context ranks(MPI_COMM_WORLD, options);
    slv_grid_spec slabs = slv_grid_spec_2d(20000, ranks.nranks());
    slabs.procs[0] = 1;
    slabs.periodic[1] = true;
    const selvage::pattern halo = selvage::pattern::halo({ranks, slabs}, slv_halo_spec_for(SLV_STAR_STENCIL));
    const selvage::stream stream(ranks.device());
    const selvage::buffer<double> field(ranks.device(), static_cast<size_t>(halo.extent()));
    const selvage::plan<double> plan(halo, 1);
    if (when == moment::waited || (when == moment::in_flight && ranks.rank() == 0))
        plan.start(field.data(), stream);
    if (when == moment::waited)
        plan.wait();
    if (ranks.rank() == 0)
        throw users_exception();
    stream.sync();
    others(ranks);
}

/* The others cannot pass the barrier, and so destroy nothing, until rank 0 has reached its handler. */
void the_handler_is_reached_without_the_other_ranks()
{
    for (const char *transport : {"staged", "auto"})
        for (const moment when : {moment::idle, moment::in_flight, moment::waited})
            try {
                const double start = MPI_Wtime();
                throw_on_rank_0(transport, when, 60, [](selvage::context &) { MPI_Barrier(MPI_COMM_WORLD); });
                EXPECT(MPI_Wtime() - start < 30); /* It did not take the timeout. */
            } catch (const users_exception &) {
                MPI_Barrier(MPI_COMM_WORLD);
            }
}

bool give_up(void *)
{
    return true;
}

void a_collective_call_that_misses_the_rank_throws()
{
    try {
        throw_on_rank_0("auto", moment::idle, 60, [](selvage::context &ranks) {
            ranks.set_interrupt(give_up);
            EXPECT_THROWS(SLV_ERR_TIMEOUT, "", ranks.close())
            EXPECT(!ranks);
        });
    } catch (const users_exception &) {
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

} // namespace

int test_unwinding()
{
    the_handler_is_reached_without_the_other_ranks();
    a_collective_call_that_misses_the_rank_throws();
    return 2;
}
