/** @file
 * Patterns, with a function for each builder. Every builder is collective.
 */
#ifndef SELVAGE_PATTERN_HPP
#define SELVAGE_PATTERN_HPP

#include <selvage/grid.hpp>

#include <iterator>

namespace selvage {

/** Refers to a container of 32- or 64-bit integers, which must live until the pattern has been made. */
template <class Container> slv_indices indices(const Container &values) noexcept
{
    using value = std::remove_pointer_t<decltype(std::data(values))>;
    static_assert(type_of<value> == SLV_I32 || type_of<value> == SLV_I64,
                  "indices are signed, of 32 or 64 bits");
    return {std::data(values), static_cast<int64_t>(std::size(values)), 8 * sizeof(value)};
}

template <class Container> slv_indices indices(const Container &&temporary) = delete;

class pattern : public owner<slv_pattern, slv_pattern_destroy> {
  public:
    using owner::owner;

    static pattern halo(const grid &on, const slv_halo_spec &spec)
    {
        return built_by(slv_pattern_halo, on.get(), &spec);
    }

    static pattern halo(const domain &on, const slv_halo_spec &spec)
    {
        return built_by(slv_pattern_domain_halo, on.get(), &spec);
    }

    static pattern lattice(const grid &on, const slv_lattice_spec &spec)
    {
        return built_by(slv_pattern_lattice, on.get(), &spec);
    }

    static pattern lattice(const domain &on, const slv_lattice_spec &spec)
    {
        return built_by(slv_pattern_domain_lattice, on.get(), &spec);
    }

    static pattern sides(const context &ranks, const slv_lattice_spec &spec, const std::vector<slv_side> &all,
                         int64_t ncells)
    {
        return built_by(slv_pattern_sides, ranks.get(), &spec, all.data(), static_cast<int>(all.size()),
                        ncells);
    }

    static pattern lists(const context &ranks, const slv_lists_spec &spec)
    {
        return built_by(slv_pattern_lists, ranks.get(), &spec);
    }

    /** The same, for sources and destinations that both have `extent` elements. */
    static pattern lists(const context &ranks, const std::vector<slv_list> &sends,
                         const std::vector<slv_list> &recvs, int64_t extent)
    {
        slv_lists_spec spec = slv_lists_spec_for(extent);
        spec.sends = sends.data();
        spec.nsends = static_cast<int>(sends.size());
        spec.recvs = recvs.data();
        spec.nrecvs = static_cast<int>(recvs.size());
        return lists(ranks, spec);
    }

    static pattern ghosts(const context &ranks, const slv_ghosts_spec &spec)
    {
        return built_by(slv_pattern_ghosts, ranks.get(), &spec);
    }

    static pattern piece(const blocks &of, slv_piece which)
    {
        return built_by(slv_pattern_piece, of.get(), which);
    }

    const slv_pattern_info &describe() const
    {
        return describe_with(slv_pattern_describe);
    }

    /** The elements in one field. Sources and destinations only differ where they are separate arrays. */
    int64_t extent(slv_way way = SLV_SEND) const
    {
        return describe().extent[way];
    }

    /** In rising order of rank. */
    std::vector<slv_neighbour> neighbours() const
    {
        return list_with(slv_pattern_neighbour);
    }

    /** The offsets for entry `index` of neighbours(), in the order in which they travel. */
    std::vector<int64_t> offsets(int index, slv_way way) const
    {
        const slv_neighbour *neighbour = slv_pattern_neighbour(get(), index);
        std::vector<int64_t> listed(neighbour ? static_cast<size_t>(neighbour->count[way]) : 0);
        check(slv_pattern_offsets(get(), index, way, listed.data()));
        return listed;
    }

  private:
    template <class Builder, class... Arguments>
    static pattern built_by(Builder builder, Arguments... arguments)
    {
        return pattern(detail::output_of<slv_pattern *>(builder, arguments...));
    }
};

/** Fields of `T` that share a pattern. `wire` is 0, or SLV_F32 to send doubles as floats. */
template <class T> struct group : slv_group {
    group(const selvage::pattern &shared, int64_t count = 1, slv_type wire_type = 0) noexcept
        : slv_group(slv_group_of(shared.get(), type_of<T>, count))
    {
        wire = wire_type;
    }
};

} // namespace selvage

#endif
