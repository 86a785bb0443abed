#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/formats/recording/records.h"

namespace rafter::spool {

template <class... Bodies>
std::tuple<std::vector<Bodies>...> lists_of(const std::variant<Bodies...>&);

// One process's records, by type and in the order written. Every id in them is defined.
class Records {
 public:
  // Reads up to the end, or to the first record that is cut short or makes no sense.
  explicit Records(const std::filesystem::path& path);

  template <class Body>
  [[nodiscard]] const std::vector<Body>& all() const {
    return std::get<std::vector<Body>>(lists_);
  }
  [[nodiscard]] const std::string& text(std::uint64_t id) const { return texts_[id - 1]; }
  [[nodiscard]] const Shape& shape(Id id) const { return all<Shape>()[id - 1]; }
  [[nodiscard]] const Work& work(Id id) const { return all<Work>()[id - 1]; }
  [[nodiscard]] const Gpu* gpu(std::uint64_t ordinal) const;

  // Whether reading stopped before the end.
  [[nodiscard]] bool damaged() const { return damaged_; }

 private:
  template <std::size_t Type = 0>
  bool add(std::uint32_t type, std::string_view bytes);
  template <class Body>
  [[nodiscard]] bool makes_sense(const Body& body) const;

  decltype(lists_of(Record())) lists_;
  std::vector<std::string> texts_;
  bool damaged_ = false;
};

}  // namespace rafter::spool
