/* Fused loops on the host. In each, a step moves every value one cell up a periodic line, of three cells a
 * rank. */
#include "expect.hpp"

using selvage::context, selvage::pattern, selvage::plan;

namespace {

constexpr int steps = 4;

/* The ghost below, the three cells and the ghost above, after so many steps. */
std::vector<double> line_after(const context &world, int step)
{
    std::vector<double> values;
    for (int i = -1; i <= 3; i++)
        values.push_back((3 * (world.rank() + steps * world.nranks()) + i - step) % (3 * world.nranks()));
    return values;
}

plan<double> halo_of_line(const context &world)
{
    const int64_t cells = 3 * int64_t{world.nranks()};
    slv_grid_spec line = slv_grid_spec_for(1, &cells);
    line.periodic[0] = true;
    return {pattern::halo({world, line}, slv_halo_spec_for(SLV_STAR_STENCIL)), 1,
            selvage::host_plan_options()};
}

void a_fused_loop_works_by_coordinates(const context &world)
{
    std::vector<double> c = line_after(world, 0), next(5, -1);
    const plan<double> halo = halo_of_line(world);
    const slv_fused_view view = halo.fused_view();
    halo.fused_begin(c.data());
    for (int t = 0; t < steps; t++) {
        for (size_t i = 0; i < 3; i++) {
            const slv_fused_cell cell = slv_fused_cell_at(&view, static_cast<int>(i), 0, 0);
            next[i + 1] = slv_fused_halo_load_f64(&cell, 0, 0, -1, 0, 0, &c[i]);
            slv_fused_halo_store_f64(&cell, 0, 0, next[i + 1]);
        }
        halo.fused_advance();
        c.swap(next);
    }
    halo.fused_end(c.data());
    EXPECT(c == line_after(world, steps));
}

void a_fused_loop_works_by_a_table(const context &world)
{
    std::vector<double> c = line_after(world, 0), next(5, -1);
    const plan<double> halo = halo_of_line(world);
    const slv_fused_list list = halo.fused_list();
    std::array<int, 4> table = {0, 1, 2, 3};
    halo.fused_translate(table);
    halo.fused_begin(c.data());
    for (int t = 0; t < steps; t++) {
        for (size_t i = 0; i < 3; i++)
            slv_fused_list_store_f64(&list, 0, next.data(), table[i + 1],
                                     slv_fused_list_load_f64(&list, 0, c.data(), table[i]));
        halo.fused_send();
        c.swap(next);
        halo.fused_wait();
    }
    halo.fused_end(c.data());
    EXPECT(c == line_after(world, steps));
}

} // namespace

int test_fused(const context &world)
{
    a_fused_loop_works_by_coordinates(world);
    a_fused_loop_works_by_a_table(world);
    return 2;
}
