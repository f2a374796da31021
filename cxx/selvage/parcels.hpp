/** @file
 * Messages whose sizes only their senders know. Every call is collective and blocks: see parcels.h.
 */
#ifndef SELVAGE_PARCELS_HPP
#define SELVAGE_PARCELS_HPP

#include <selvage/context.hpp>

namespace selvage {

/** `count` elements that go to a rank, or that came from it. */
template <class T> struct parcel {
    int rank;
    const T *data;
    size_t count;
};

/** It owns what arrived. */
template <class T> class inbox : public owner<slv_inbox, slv_inbox_destroy> {
  public:
    using owner::owner;

    /** All the parcels, end to end. */
    T *data() const
    {
        return static_cast<T *>(describe_with(slv_inbox_describe).data);
    }

    size_t size() const
    {
        return describe_with(slv_inbox_describe).bytes / sizeof(T);
    }

    /** In rising order of rank. */
    std::vector<parcel<T>> parcels() const
    {
        const slv_inbox_info &info = describe_with(slv_inbox_describe);
        std::vector<parcel<T>> typed;
        for (const slv_parcel *one = info.parcels; one < info.parcels + info.nparcels; one++)
            typed.push_back({one->rank, static_cast<const T *>(one->data), one->bytes / sizeof(T)});
        return typed;
    }
};

/** Sends at most one parcel to each rank. `memory` is the kind that the inbox gets. */
template <class T>
inbox<T> deliver(const context &ranks, const std::vector<parcel<T>> &parcels,
                 slv_memory memory = SLV_MEMORY_HOST, const stream &on = {})
{
    std::vector<slv_parcel> untyped;
    untyped.reserve(parcels.size());
    for (const parcel<T> &one : parcels)
        untyped.push_back({one.rank, one.data, one.count * detail::size_of<T>});
    return inbox<T>(detail::output_of<slv_inbox *>(slv_deliver, ranks.get(), untyped.data(),
                                                   static_cast<int>(untyped.size()), memory, on.get()));
}

/** Returns, in rising order, the ranks that list this one among their receivers. */
inline std::vector<int> find_senders(const context &ranks, const std::vector<int> &receivers)
{
    const inbox<char> notes(detail::output_of<slv_inbox *>(slv_find_senders, ranks.get(), receivers.data(),
                                                           static_cast<int>(receivers.size())));
    std::vector<int> senders;
    for (const parcel<char> &note : notes.parcels())
        senders.push_back(note.rank);
    return senders;
}

template <class T>
inbox<T> gather(const context &ranks, const T *data, size_t count, int root,
                slv_memory memory = SLV_MEMORY_HOST, const stream &on = {})
{
    const size_t bytes = count * detail::size_of<T>;
    return inbox<T>(
        detail::output_of<slv_inbox *>(slv_gather, ranks.get(), data, bytes, root, memory, on.get()));
}

template <class T>
inbox<T> allgather(const context &ranks, const T *data, size_t count, slv_memory memory = SLV_MEMORY_HOST,
                   const stream &on = {})
{
    const size_t bytes = count * detail::size_of<T>;
    return inbox<T>(
        detail::output_of<slv_inbox *>(slv_allgather, ranks.get(), data, bytes, memory, on.get()));
}

/** The root's `data` holds `counts[r]` elements for each rank `r`, end to end. Only the root's two are read.
 */
template <class T>
inbox<T> scatter(const context &ranks, const T *data, std::vector<size_t> counts, int root,
                 slv_memory memory = SLV_MEMORY_HOST, const stream &on = {})
{
    for (size_t &count : counts)
        count *= detail::size_of<T>;
    /* A list of the wrong length is passed as NULL, which every rank then refuses together. */
    const size_t *bytes = counts.size() == static_cast<size_t>(ranks.nranks()) ? counts.data() : nullptr;
    return inbox<T>(
        detail::output_of<slv_inbox *>(slv_scatter, ranks.get(), data, bytes, root, memory, on.get()));
}

} // namespace selvage

#endif
