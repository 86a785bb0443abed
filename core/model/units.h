#pragma once

// Figures as people read them: three significant digits, the same in every locale.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/model/entry.h"

namespace rafter {

std::string format_number(double value);                     // 0.0833, 12.0, 1230
std::string format_si(double value, std::string_view unit);  // 287 GFLOP/s
std::string format_time(double nanoseconds);                 // 8.30 ms
std::string format_bytes(double bytes);                      // 32.0 KiB
std::string format_percent(double fraction);                 // 90%
std::string format_error(double relative);                   // 2.1e-06
std::string format_shape(const Shape& shape);                // 64M, 512x1024x256
std::string format_size(const Shape& shape);  // The same, but a cube is known by its side.
std::string format_count(std::uint64_t count, std::string_view noun);  // 1 thread, 2 threads

// Its name, and "(software)" after a CPU that imitates a GPU.
std::string format_device(const Device& device);
std::string format_backend(const Entry& entry);

// "AMD EPYC, 2 threads", "NVIDIA H100 via vulkan".
std::string format_resources(const Device& device, std::optional<std::uint32_t> threads);

}  // namespace rafter
