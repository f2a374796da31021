/** @file
 * The exception that a failed call throws.
 */
#ifndef SELVAGE_ERROR_HPP
#define SELVAGE_ERROR_HPP

#include <selvage.h>

#include <stdexcept>

namespace selvage {

/** `what()` gives the cause and the rank. A collective call that fails throws on every rank. */
class error : public std::runtime_error {
  public:
    error(slv_status status, const char *message) : std::runtime_error(message), status_(status)
    {
    }

    slv_status status() const noexcept
    {
        return status_;
    }

  private:
    slv_status status_;
};

/** Throws unless the status is SLV_OK. It also serves for your own calls of the C functions. */
inline void check(slv_status status)
{
    if (status != SLV_OK)
        throw error(status, slv_error_message());
}

} // namespace selvage

#endif
