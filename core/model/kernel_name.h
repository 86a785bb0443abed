#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>

namespace rafter {

// A name that is not mangled stays as it is.
std::string demangle(const std::string& symbol);

// A C++ name without its return type, namespaces and parameters, and with no more of its template
// arguments than tell it from its kin: "vectorized_elementwise_kernel<CUDAFunctor_add>".
std::string short_name(std::string_view full_name, std::size_t most_bytes = 56);

// With "…" for what does not fit.
std::string cut(std::string text, std::size_t most_bytes);

// An extended regular expression, as for `grep -E`, that may match any part of a full name.
class KernelFilter {
 public:
  // An empty pattern matches everything. Throws a usage Error for a bad one.
  explicit KernelFilter(const std::string& pattern);

  [[nodiscard]] bool matches(const std::string& full_name) const;

  // The pattern that matches this name and no other.
  static std::string exactly(std::string_view full_name);

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace rafter
