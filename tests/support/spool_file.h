#pragma once

#include <string>
#include <string_view>

#include "core/formats/recording/records.h"

namespace rafter::test {

// A spool as a collector would write it, of a process with one H100.
class SpoolFile {
 public:
  SpoolFile() {
    add(spool::Process{7, spool::kNoRank, text("app")});
    add(spool::Gpu{0, text("NVIDIA H100"), text("GPU-0"), 90, 132});
  }

  template <class Body>
  void add(const Body& body, std::string_view tail = {}) {
    const auto head = static_cast<std::uint32_t>(
        spool::kRecordType<Body> | (sizeof body + tail.size()) << spool::kLengthShift);
    bytes_.append(reinterpret_cast<const char*>(&head), sizeof head);
    bytes_.append(reinterpret_cast<const char*>(&body), sizeof body);
    bytes_.append(tail);
  }

  spool::Id text(std::string_view content) {
    add(spool::Text{++texts_}, content);
    return texts_;
  }

  // A kernel with one shape and one set of arguments. Its shape and its work have the same id.
  spool::Id kernel(std::string_view name, std::uint32_t blocks = 1024) {
    ++kernels_;
    add(spool::Shape{kernels_, text(name), 0, {blocks, 1, 1}, {256, 1, 1}, 0});
    add(spool::Work{1, 1, kernels_, kernels_});
    return kernels_;
  }

  void launch(spool::Id kernel, spool::Time start, spool::Time duration) {
    if (call_ == 0) call_ = text("cuLaunchKernel");
    add(spool::Call{start - 900, start - 100, 7, ++correlation_, call_, kernel});
    add(spool::KernelRun{start, start + duration, correlation_, 7, kernel, 0});
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_{spool::kSpoolMagic};
  spool::Id texts_ = 0, kernels_ = 0, call_ = 0;
  std::uint32_t correlation_ = 0;
};

}  // namespace rafter::test
