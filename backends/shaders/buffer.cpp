#include "backends/shaders/buffer.h"

#include <cstring>

#include "core/model/units.h"

namespace rafter::shaders {
namespace {

// The whole words that cover a range.
struct Words {
  Words(std::uint64_t offset, std::uint64_t bytes)
      : lead(offset % kWordBytes), start(offset - lead), data(round_up(lead + bytes, kWordBytes)) {}

  std::uint64_t lead, start;
  std::vector<std::byte> data;
};

}  // namespace

Buffer::Buffer(Device& device, std::uint64_t bytes) {
  constexpr std::uint64_t kLargestPack = 32;
  bytes = round_up(bytes, kLargestPack);
  require_within(device.adapter(), "a buffer", bytes, device.adapter().limits.buffer_bytes);
  memory_ = device.allocate(bytes);
}

void Buffer::write(std::uint64_t offset, const void* from, std::uint64_t bytes) {
  if ((offset | bytes) % kWordBytes == 0)
    return memory_->write(offset, {static_cast<const std::byte*>(from), bytes});
  Words words(offset, bytes);
  memory_->read(words.start, words.data);
  std::memcpy(&words.data[words.lead], from, bytes);
  memory_->write(words.start, words.data);
}

void Buffer::read(std::uint64_t offset, void* to, std::uint64_t bytes) {
  if ((offset | bytes) % kWordBytes == 0)
    return memory_->read(offset, {static_cast<std::byte*>(to), bytes});
  Words words(offset, bytes);
  memory_->read(words.start, words.data);
  std::memcpy(to, &words.data[words.lead], bytes);
}

void Buffer::copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) {
  if ((to | from | bytes) % kWordBytes == 0) return memory_->copy(to, from, bytes);
  std::vector<std::byte> data(bytes);
  read(from, data.data(), bytes);
  write(to, data.data(), bytes);
}

void Buffer::transfer(std::uint64_t bytes, RafterDirection direction) {
  memory_->transfer(round_up(bytes, kWordBytes), direction);
}

Range range_of(const plugin::Arguments& in, std::uint32_t i, std::uint64_t unit_bytes) {
  const RafterArgument& argument = in.at(i, RAFTER_BUFFER);
  return {static_cast<Buffer*>(argument.buffer)->memory(), argument.offset,
          round_up(argument.bytes, unit_bytes)};
}

void require_within(const Adapter& adapter, const std::string& what, std::uint64_t bytes,
                    std::uint64_t limit) {
  if (bytes <= limit) return;
  const auto text = [](std::uint64_t value) { return format_bytes(static_cast<double>(value)); };
  const bool alike = text(bytes) == text(limit);
  throw Error(Fault::unavailable,
              fmt::format("{} needs {}, and the limit of {} is {}", what,
                          alike ? format_count(bytes, "byte") : text(bytes), adapter.name,
                          alike ? format_count(limit, "byte") : text(limit)),
              "Choose a smaller size.");
}

}  // namespace rafter::shaders
