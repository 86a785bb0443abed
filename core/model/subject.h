#pragma once

#include <cstddef>
#include <cstdint>

namespace rafter {

// A part of a report, by its position there.
struct Subject {
  enum class Kind : std::uint8_t { entry, roof, advice, label };  // Labels are the timeline's.
  Kind kind = Kind::entry;
  std::size_t index = 0;

  bool operator==(const Subject&) const = default;
};

}  // namespace rafter
