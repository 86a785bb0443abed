#pragma once

// What the tables say of a CPU program's functions and regions.

#include "core/tables/details.h"

namespace rafter {

// "256-bit", "scalar".
std::string format_width(std::uint32_t vector_bits);

// In place of the section on timed calls.
void add_cpu_time(const Entry& entry, DetailsBuilder& details);

// Why it is not a point on the roofline.
std::string why_cpu_code_is_unplaced(const Entry& entry);

}  // namespace rafter
