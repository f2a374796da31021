#include "expect.hpp"

using selvage::context;

namespace {

void reductions_deduce_their_types(const context &world)
{
    const int me = world.rank(), n = world.nranks();
    EXPECT(selvage::reduce(world, me, SLV_MAX) == n - 1 && selvage::reduce(world, 0.5, SLV_SUM) == 0.5 * n);
    EXPECT(selvage::reduce(world, int64_t{1} << 40, SLV_SUM) == int64_t{n} << 40);
    float x[] = {2, static_cast<float>(me)};
    EXPECT(selvage::fold(world, x, 2, SLV_MIN) == 0 && selvage::dot(world, x, x, 1) == 4 * n);
    selvage::reduce(world, x, 2, SLV_MAX, x);
    EXPECT(x[0] == 2 && x[1] == static_cast<float>(n - 1));
    double values[] = {1, static_cast<double>(me)};
    const slv_summary summary = selvage::summarise(world, values, 2).at(1);
    EXPECT(summary.max == n - 1 && summary.max_rank == n - 1);
    selvage::broadcast(world, values, 2, n - 1);
    EXPECT(values[1] == n - 1);
}

void parcels_count_elements(const context &world)
{
    const int me = world.rank(), n = world.nranks(), left = (me + n - 1) % n;
    const std::vector<int> mine(static_cast<size_t>(me) + 1, me);
    const auto delivered = selvage::deliver<int>(world, {{(me + 1) % n, mine.data(), mine.size()}});
    const selvage::parcel<int> parcel = delivered.parcels().at(0);
    EXPECT(parcel.rank == left && parcel.count == static_cast<size_t>(left) + 1 && parcel.data[left] == left);
    EXPECT(selvage::find_senders(world, {(me + 1) % n}) == std::vector<int>{left});

    const auto all = selvage::allgather(world, mine.data(), mine.size());
    EXPECT(all.size() == static_cast<size_t>(n * (n + 1) / 2) && all.data()[all.size() - 1] == n - 1);
    const auto at_root = selvage::gather(world, mine.data(), mine.size(), 0);
    EXPECT(at_root.size() == (me == 0 ? all.size() : 0));
    std::vector<size_t> counts;
    for (const auto &one : at_root.parcels())
        counts.push_back(one.count);
    const auto back = selvage::scatter(world, at_root.data(), counts, 0);
    EXPECT(std::vector<int>(back.data(), back.data() + back.size()) == mine);
    EXPECT_THROWS(SLV_ERR_ARGUMENT, "rank 0", selvage::scatter(world, at_root.data(), {}, 0))
}

struct particle {
    int32_t id;
    std::array<double, 2> position;
    double force[2];
};

void attributes_come_from_members(const context &world)
{
    enum { POSITION, FORCE };
    const slv_attribute attributes[] = {selvage::attribute(&particle::position, SLV_F32),
                                        selvage::attribute(&particle::force)};
    slv_coupling_spec spec = slv_coupling_spec_for(attributes, 2, sizeof(particle));
    spec.memory = SLV_MEMORY_HOST;
    const selvage::coupling coupling(world, spec);
    particle one = {7, {1, static_cast<double>(world.rank())}, {10, 20}};
    const std::vector<slv_run> runs = {slv_run_of_structs(&one, 1)};
    coupling.gather(runs, SLV_ATTRIBUTE(POSITION));
    EXPECT(coupling.count() == (world.rank() == 0 ? world.nranks() : 0));
    EXPECT_THROWS(SLV_ERR_ARGUMENT, "another type", coupling.array<double>(POSITION))
    const float *position = coupling.array<float>(POSITION);
    double *force = coupling.array<double>(FORCE);
    for (int64_t i = 0; i < 2 * coupling.count(); i++)
        force[i] = position[i];
    coupling.scatter(runs, SLV_ATTRIBUTE(FORCE), 0);
    EXPECT(one.id == 7 && one.force[0] == 11 && one.force[1] == 20 + world.rank());
}

} // namespace

int test_collectives(const context &world)
{
    const auto tests = {reductions_deduce_their_types, parcels_count_elements, attributes_come_from_members};
    for (const auto test : tests)
        test(world);
    return static_cast<int>(tests.size());
}
