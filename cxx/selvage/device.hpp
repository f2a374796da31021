/** @file
 * Devices, memory, streams, events and graphs. device.h and graph.h have the contracts.
 */
#ifndef SELVAGE_DEVICE_HPP
#define SELVAGE_DEVICE_HPP

#include <selvage/fields.hpp>
#include <selvage/owner.hpp>

#include <limits>

namespace selvage {

class stream;

class device : public owner<slv_device, slv_device_close> {
  public:
    using owner::owner;

    /** Opens a device without MPI. */
    device(const char *backend, int ordinal)
        : owner(detail::output_of<slv_device *>(slv_device_open, backend, ordinal))
    {
    }

    /** Refers to a device that belongs to another object, such as a context. */
    static device borrowed(slv_device *handle) noexcept
    {
        device reference;
        reference.borrow(handle);
        return reference;
    }

    static int count(const char *backend)
    {
        return detail::output_of<int>(slv_device_count, backend);
    }

    const slv_device_info &describe() const
    {
        return describe_with(slv_device_describe);
    }

    slv_memory memory_of(const void *pointer) const
    {
        return detail::output_of<slv_memory>(slv_memory_of, get(), pointer);
    }

    stream default_stream() const;
};

/** Uninitialised device or pinned memory for `size()` elements. Queued work must be done with it before it is
 * destroyed. */
template <class T> class buffer {
  public:
    buffer() = default;

    buffer(const device &on, size_t size, slv_memory kind = SLV_MEMORY_DEVICE)
    {
        if (size > std::numeric_limits<size_t>::max() / detail::size_of<T>)
            throw error(SLV_ERR_LIMIT, "the buffer's size in bytes overflows");
        void *memory = detail::output_of<void *>(slv_alloc, on.get(), kind, size * sizeof(T));
        memory_ = {static_cast<T *>(memory), deleter(on.get())};
        size_ = size;
    }

    T *data() const noexcept
    {
        return memory_.get();
    }

    size_t size() const noexcept
    {
        return memory_ ? size_ : 0;
    }

  private:
    class deleter {
      public:
        explicit deleter(slv_device *on) noexcept : on_(on)
        {
        }

        void operator()(T *memory) const noexcept
        {
            slv_free(on_, memory);
        }

      private:
        slv_device *on_;
    };

    std::unique_ptr<T, deleter> memory_{nullptr, deleter(nullptr)};
    size_t size_ = 0;
};

class event;
class graph;

/** A call that takes a stream as its last argument uses the default stream if you give none. */
class stream : public owner<slv_stream, slv_stream_destroy> {
  public:
    using owner::owner;

    explicit stream(const device &on, slv_priority priority = SLV_PRIORITY_NORMAL)
        : owner(detail::output_of<slv_stream *>(slv_stream_create, on.get(), priority))
    {
    }

    /** Wraps a `hipStream_t` or `cudaStream_t`, which stays yours. */
    static stream wrap(const device &on, void *native)
    {
        return stream(detail::output_of<slv_stream *>(slv_stream_wrap, on.get(), native));
    }

    /** Refers to a stream that belongs to another object. */
    static stream borrowed(slv_stream *handle) noexcept
    {
        stream reference;
        reference.borrow(handle);
        return reference;
    }

    void *native() const noexcept
    {
        return slv_stream_native(get());
    }

    void sync() const
    {
        check(slv_stream_sync(get()));
    }

    /** Queues a copy of `count` elements between any two kinds of memory. */
    template <class T> void copy(T *to, const T *from, size_t count) const
    {
        check(slv_memcpy(to, from, count * detail::size_of<T>, get()));
    }

    /** Queues the filling of every byte of `count` elements. */
    template <class T> void memset(T *to, int byte, size_t count) const
    {
        check(slv_memset(to, byte, count * detail::size_of<T>, get()));
    }

    /** Queues a call of a copy of `function`, such as a lambda that captures pointers and numbers. It must
     * not throw. */
    template <class Function> void launch_host(Function function) const
    {
        static_assert(std::is_trivially_copyable_v<Function>, "the function is copied as bytes");
        const auto call = [](const void *copied) noexcept { (*static_cast<const Function *>(copied))(); };
        check(slv_launch_host(call, &function, sizeof function, get()));
    }

    void wait(const event &recorded) const;

    /** Calls `queue_work()`, and returns a graph of what it queued on this stream. If it throws, the capture
     * ends. */
    template <class Function> graph capture(Function &&queue_work) const;
};

class event : public owner<slv_event, slv_event_destroy> {
  public:
    using owner::owner;

    explicit event(const device &on, bool timed = false)
        : owner(detail::output_of<slv_event *>(slv_event_create, on.get(), timed))
    {
    }

    void record(const stream &on) const
    {
        check(slv_event_record(get(), on.get()));
    }

    /** Says whether the event's work is done, without blocking. */
    bool query() const
    {
        return detail::output_of<bool>(slv_event_query, get());
    }

    void sync() const
    {
        check(slv_event_sync(get()));
    }

    double seconds_since(const event &start) const
    {
        return detail::output_of<double>(slv_event_elapsed, start.get(), get());
    }
};

class graph : public owner<slv_graph, slv_graph_destroy> {
  public:
    using owner::owner;

    void launch(const stream &on) const
    {
        check(slv_graph_launch(get(), on.get()));
    }
};

inline stream device::default_stream() const
{
    return stream::borrowed(slv_default_stream(get_or_throw()));
}

inline void stream::wait(const event &recorded) const
{
    check(slv_stream_wait(get(), recorded.get()));
}

template <class Function> graph stream::capture(Function &&queue_work) const
{
    check(slv_capture_begin(get()));
    try {
        queue_work();
    } catch (...) {
        slv_graph *partial = nullptr;
        slv_capture_end(get(), &partial);
        slv_graph_destroy(partial);
        throw;
    }
    return graph(detail::output_of<slv_graph *>(slv_capture_end, get()));
}

} // namespace selvage

#endif
