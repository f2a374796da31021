/** @file
 * Reductions and broadcast. Every call is collective and blocks: collective.h has the contracts.
 */
#ifndef SELVAGE_COLLECTIVE_HPP
#define SELVAGE_COLLECTIVE_HPP

#include <selvage/context.hpp>

namespace selvage {

/** Combines the ranks' arrays element by element. `results` may be `values`. */
template <class T>
void reduce(const context &ranks, const T *values, int64_t count, slv_op op, T *results,
            const stream &on = {})
{
    check(slv_reduce(ranks.get(), values, count, type_of<T>, op, on.get(), results));
}

/** Combines one number from each rank. */
template <class T> T reduce(const context &ranks, T value, slv_op op)
{
    static_assert(std::is_arithmetic_v<T>, "for an array, give a count and a place for the results");
    if constexpr (type_of<T> == SLV_F64)
        return detail::output_of<double>(slv_reduce_f64, ranks.get(), value, op);
    else if constexpr (type_of<T> == SLV_I64)
        return detail::output_of<int64_t>(slv_reduce_i64, ranks.get(), value, op);
    else {
        selvage::reduce(ranks, &value, 1, op, &value);
        return value;
    }
}

/** Gives the extremes, the mean and the sum over the ranks of each of `count` values. */
inline std::vector<slv_summary> summarise(const context &ranks, const double *values, size_t count,
                                          const stream &on = {})
{
    std::vector<slv_summary> summaries(count);
    check(slv_summarise(ranks.get(), values, static_cast<int64_t>(count), on.get(), summaries.data()));
    return summaries;
}

/** Combines all the elements of all the ranks' arrays, of floats or doubles, into one number. */
template <class T>
double fold(const context &ranks, const T *x, int64_t count, slv_op op, const stream &on = {})
{
    return detail::output_of<double>(slv_fold, ranks.get(), x, count, type_of<T>, op, on.get());
}

/** The same for the products `x[i] * y[i]`. */
template <class T>
double dot(const context &ranks, const T *x, const T *y, int64_t count, slv_op op = SLV_SUM,
           const stream &on = {})
{
    return detail::output_of<double>(slv_dot, ranks.get(), x, y, count, type_of<T>, op, on.get());
}

/** Copies the root's `count` elements to every other rank's. */
template <class T>
void broadcast(const context &ranks, T *data, size_t count, int root, const stream &on = {})
{
    check(slv_broadcast(ranks.get(), data, count * detail::size_of<T>, root, on.get()));
}

} // namespace selvage

#endif
