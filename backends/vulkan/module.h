#pragma once

#include <spirv_cross_c.h>

#include <memory>
#include <span>

#include "backends/shaders/layout.h"

namespace rafter::vulkan {

// SPIRV-Cross's view of a valid module. What it cannot read is a usage Error.
class Module {
 public:
  Module(std::span<const std::uint32_t> words, std::string path);

  // Calls one of its functions, which all take its compiler first.
  auto operator()(auto function, auto... arguments) const {
    return function(compiler_, arguments...);
  }

  // The same, for one whose last argument takes the result.
  template <class T>
  [[nodiscard]] T get(auto function, auto... arguments) const {
    T result{};
    require(function(compiler_, arguments..., &result));
    return result;
  }

  // The same, for one that gives a list and its length.
  template <class T>
  [[nodiscard]] std::span<const T> list(auto function) const {
    const T* first = nullptr;
    const auto count = get<std::size_t>(function, &first);
    return {first, count};
  }

  // Those of one kind that the entry point uses.
  [[nodiscard]] std::span<const spvc_reflected_resource> resources(spvc_resource_type kind) const;

  [[nodiscard]] spvc_type type(spvc_type_id id) const;
  // Without padding, where the module declares none.
  [[nodiscard]] shaders::Layout layout(spvc_type_id id) const;

  void require(spvc_result result) const;

 private:
  struct Strides {
    std::uint64_t array = 0, matrix = 0;
    bool row_major = false;
  };
  [[nodiscard]] shaders::Layout layout(spvc_type_id id, Strides strides) const;
  [[nodiscard]] shaders::Layout structure(spvc_type_id id) const;

  std::string path_;
  std::unique_ptr<spvc_context_s, void (*)(spvc_context)> context_{nullptr, spvc_context_destroy};
  spvc_compiler compiler_ = nullptr;
};

}  // namespace rafter::vulkan
