/** @file
 * Packing and unpacking alone. pack.h has the contracts, and the layout of a buffer.
 */
#ifndef SELVAGE_PACK_HPP
#define SELVAGE_PACK_HPP

#include <selvage/pattern.hpp>

namespace selvage {

/** Like a plan, it has a group of fields for each of the element types. */
template <class... Ts> class packer : public owner<slv_packer, slv_packer_destroy> {
  public:
    using owner::owner;

    /** Local. */
    explicit packer(const group<Ts> &...groups, slv_memory memory = SLV_MEMORY_DEVICE)
        : owner(create({groups...}, memory))
    {
    }

    const slv_packer_info &describe() const
    {
        return describe_with(slv_packer_describe);
    }

    std::vector<slv_message> messages() const
    {
        return list_with(slv_packer_message);
    }

    void pack(fields<const Ts>... sources, void *packed, const stream &on = {}) const
    {
        const slv_fields from[] = {sources.get()...};
        check(slv_pack(get(), from, packed, on.get()));
    }

    void unpack(const void *packed, fields<Ts>... destinations, const stream &on = {}) const
    {
        const slv_fields to[] = {destinations.get()...};
        check(slv_unpack(get(), packed, to, on.get()));
    }

  private:
    static slv_packer *create(const std::array<slv_group, sizeof...(Ts)> &groups, slv_memory memory)
    {
        return detail::output_of<slv_packer *>(slv_packer_create, groups.data(), int{sizeof...(Ts)}, memory);
    }
};

} // namespace selvage

#endif
