/** @file
 * Couplings, which gather attributes of particles into arrays. particles.h has the contracts.
 */
#ifndef SELVAGE_PARTICLES_HPP
#define SELVAGE_PARTICLES_HPP

#include <selvage/context.hpp>

#include <array>
#include <string>

namespace selvage {

namespace detail {

/** The type of the values in a member that is one value, a built-in array or a `std::array`. */
template <class Member> struct value_of {
    using type = std::remove_all_extents_t<Member>;
};

template <class T, size_t count> struct value_of<std::array<T, count>> : value_of<T> {
};

} // namespace detail

/** Describes a member of your particles, as in `attribute(&particle::position)`. `wire` is 0, or SLV_F32 to
 * have doubles travel, and be held, as floats. */
template <class Particle, class Member> slv_attribute attribute(Member Particle::*member, slv_type wire = 0)
{
    using value = typename detail::value_of<Member>::type;
    const Particle sample{};
    const auto offset =
        reinterpret_cast<const char *>(&(sample.*member)) - reinterpret_cast<const char *>(&sample);
    return {static_cast<size_t>(offset), type_of<value>, static_cast<int>(sizeof(Member) / sizeof(value)),
            wire};
}

class coupling : public owner<slv_coupling, slv_coupling_destroy> {
  public:
    coupling() = default;

    /** Collective. */
    coupling(const context &ranks, const slv_coupling_spec &spec)
        : owner(detail::output_of<slv_coupling *>(slv_coupling_create, ranks.get(), &spec))
    {
        for (int a = 0; a < spec.nattributes; a++)
            held_types_[a] = spec.attributes[a].wire ? spec.attributes[a].wire : spec.attributes[a].type;
    }

    /** Collective. */
    void gather(const std::vector<slv_run> &runs, slv_attributes chosen, const stream &on = {}) const
    {
        check(slv_coupling_gather(get(), runs.data(), static_cast<int64_t>(runs.size()), chosen, on.get()));
    }

    /** How many particles the last gather left this rank holding. */
    int64_t count() const
    {
        return slv_coupling_count(get_or_throw());
    }

    /** An attribute's array. It throws unless `T` is the type that the values are held as. */
    template <class T> T *array(int index) const
    {
        void *values = detail::output_of<void *>(slv_coupling_array, get(), index);
        if (held_types_[index] != type_of<T>)
            throw error(SLV_ERR_ARGUMENT,
                        ("attribute " + std::to_string(index) + " is held as another type").c_str());
        return static_cast<T *>(values);
    }

    /** Collective. */
    void scatter(const std::vector<slv_run> &runs, slv_attributes added, slv_attributes replaced,
                 const stream &on = {}) const
    {
        check(slv_coupling_scatter(get(), runs.data(), static_cast<int64_t>(runs.size()), added, replaced,
                                   on.get()));
    }

  private:
    slv_type held_types_[SLV_MAX_ATTRIBUTES] = {};
};

} // namespace selvage

#endif
