/** @file
 * The base of every class that owns a C object.
 */
#ifndef SELVAGE_OWNER_HPP
#define SELVAGE_OWNER_HPP

#include <selvage/error.hpp>

#include <memory>
#include <vector>

namespace selvage {

/** An owner can be moved but not copied. One that is made with no arguments, or moved from, is empty, and
 * stands for a NULL handle. As with a smart pointer, `const` applies to the owner and not to the object. */
template <class Handle, auto destroy> class owner {
  public:
    owner() = default;

    /** Takes over an object that the C API made. */
    explicit owner(Handle *handle) noexcept : handle_(handle, destroy_owned)
    {
    }

    /** The C handle, which this object still owns. */
    Handle *get() const noexcept
    {
        return handle_.get();
    }

    /** Gives up the C handle, and leaves this object empty. */
    Handle *release() noexcept
    {
        return handle_.release();
    }

    explicit operator bool() const noexcept
    {
        return get() != nullptr;
    }

  protected:
    /** Makes this object refer to one that belongs to another, which it will not destroy. */
    void borrow(Handle *handle) noexcept
    {
        handle_ = {handle, leave_borrowed};
    }

    /** Destroys the object now, with a function whose failure is then thrown. SLV_ERR_STATE means that the
     * object was not destroyed. */
    void close_with(slv_status (*close)(Handle *))
    {
        const slv_status status = close(get());
        if (status != SLV_ERR_STATE)
            release();
        check(status);
    }

    /** The handle for a C function that has no status with which to refuse NULL. */
    Handle *get_or_throw() const
    {
        if (!get())
            throw error(SLV_ERR_ARGUMENT, "the object is empty: it was moved from, closed or never made");
        return get();
    }

    /** Calls a function that describes the object. */
    template <class Info> const Info &describe_with(const Info *(*describe)(const Handle *)) const
    {
        return *describe(get_or_throw());
    }

    /** Copies the items that a C function gives by index, up to the first NULL. */
    template <class Item, class Index>
    std::vector<Item> list_with(const Item *(*item_at)(const Handle *, Index)) const
    {
        std::vector<Item> items;
        for (Index index = 0; const Item *item = item_at(get_or_throw(), index); index++)
            items.push_back(*item);
        return items;
    }

  private:
    using deleter = void (*)(Handle *) noexcept;

    static void destroy_owned(Handle *handle) noexcept
    {
        destroy(handle);
    }

    static void leave_borrowed(Handle *) noexcept
    {
    }

    std::unique_ptr<Handle, deleter> handle_{nullptr, destroy_owned};
};

namespace detail {

/** Calls a C function whose last argument is its one output, and returns that output. */
template <class Output, class Function, class... Arguments>
Output output_of(Function function, Arguments... arguments)
{
    Output output{};
    check(function(arguments..., &output));
    return output;
}

} // namespace detail

} // namespace selvage

#endif
