/** @file
 * Selvage for C++17, in the namespace `selvage`. It is all in headers, and links with `-lselvage`.
 *
 * Each C object has a class that owns it, and `slv_grid_neighbour(grid, ...)` becomes `grid.neighbour(...)`.
 * The specs, the descriptions and the contracts are those of the C headers. A call that fails throws
 * selvage::error. No destructor throws, or waits for another rank while an exception unwinds. docs/cxx.md is
 * the manual.
 */
#ifndef SELVAGE_HPP
#define SELVAGE_HPP

#include <selvage/array.hpp>
#include <selvage/collective.hpp>
#include <selvage/context.hpp>
#include <selvage/device.hpp>
#include <selvage/error.hpp>
#include <selvage/fields.hpp>
#include <selvage/grid.hpp>
#include <selvage/pack.hpp>
#include <selvage/parcels.hpp>
#include <selvage/particles.hpp>
#include <selvage/pattern.hpp>
#include <selvage/plan.hpp>

#endif
