#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <initializer_list>
#include <limits>
#include <string>

#include "core/model/error.h"

namespace rafter::plugin {

// A vendor's library, loaded on first use and for the rest of the process. A plugin that linked it
// instead could not load without it, and could not say what is missing.
class Library {
 public:
  // Loads the first of `names` that it can. Throws an unavailable Error if there is none.
  Library(std::initializer_list<std::string> names, const std::string& missing, std::string remedy)
      : remedy_(std::move(remedy)) {
    std::string cause;
    for (const std::string& name : names) {
      handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      if (cause.empty()) cause = dlerror();
    }
    const bool absent =
        cause.starts_with(*names.begin()) && cause.ends_with("No such file or directory");
    throw Error(Fault::unavailable, absent ? missing : cause, remedy_);
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw Error(Fault::unavailable, dlerror(), remedy_);
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_ = nullptr;
  std::string remedy_;
};

// A member of a table of functions, which has a Library called `library`. Vendors' headers rename
// functions to their current version with macros, which the second step lets expand.
#define RAFTER_IMPORT(name) RAFTER_IMPORT_EXPANDED(name)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define RAFTER_IMPORT_EXPANDED(name) decltype(::name)* name = library.find<decltype(::name)>(#name)

// An extent for a BLAS, which takes an int.
inline int blas_extent(std::uint64_t extent) {
  constexpr int kMost = std::numeric_limits<int>::max();
  if (extent > kMost) {
    throw Error(Fault::unavailable, fmt::format("this BLAS takes extents up to {}", kMost));
  }
  return static_cast<int>(extent);
}

}  // namespace rafter::plugin
