#include "collectors/cpu/address_space.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>

#include "core/measure/clock.h"

namespace rafter::sampling {
namespace {

// One library can take another's place unseen, and generated code can change.
constexpr double kTrustNs = 250e6;
constexpr std::size_t kMostBlocks = 1 << 16;
constexpr const char* kGenerated = "[generated code]";

}  // namespace

void AddressSpace::update(ThreadId id, std::uint64_t image, std::uint64_t pc) {
  if (std::exchange(image_, image) == image && find(pc) != nullptr &&
      now_ns() - read_ns_ < kTrustNs)
    return;
  read_ns_ = now_ns();
  std::vector<Mapping> mappings;
  std::ifstream lines(id.file("maps"));
  for (std::string line; std::getline(lines, line);) {
    if (line[line.find(' ') + 3] != 'x') continue;
    Mapping& own = mappings.emplace_back();
    std::string unused;
    char dash = 0;
    std::istringstream words(line);
    words >> std::hex >> own.start >> dash >> own.end >> unused >> own.offset >> unused >> unused >>
        std::ws;
    std::getline(words, own.path);
    if (own.path.empty()) own = {own.start, own.end, own.start, kGenerated};
  }
  if (mappings != mappings_ || numbers_.contains(kGenerated)) code_.reset();
  mappings_ = std::move(mappings);
}

const AddressSpace::Mapping* AddressSpace::find(std::uint64_t address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &Mapping::end);
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

Location AddressSpace::locate(std::uint64_t address) {
  static const Mapping unknown{.path = "[unknown]"};
  const Mapping* found = find(address);
  const Mapping& mapping = found != nullptr ? *found : unknown;
  const auto [number, is_new] = numbers_.try_emplace(mapping.path);
  if (is_new) {
    number->second = static_cast<std::uint32_t>(
        std::ranges::find(*modules_, mapping.path, &Module::path) - modules_->begin());
    if (number->second == modules_->size()) {
      modules_->push_back({mapping.path, Descriptor(mapping.path.starts_with('/')
                                                        ? open(mapping.path.c_str(),
                                                               O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                                        : -1)});
    }
  }
  return {number->second, address - mapping.start + mapping.offset};
}

Code& AddressSpace::code(pid_t thread) {
  // Code reads through the thread that it was made with, for as long as that lives.
  if (!code_ || code_->size() > kMostBlocks || kill(code_thread_, 0) != 0)
    code_ = std::make_unique<Code>(code_thread_ = thread);
  return *code_;
}

}  // namespace rafter::sampling
