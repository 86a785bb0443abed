#include "core/formats/recording/spool_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "core/model/timeline.h"

namespace rafter::spool {

template <class Body>
bool Records::makes_sense(const Body& body) const {
  // Up to 146 years, so that no sum or difference of two times overflows.
  const auto is_time = [](Time time) { return time >= 0 && time < Time{1} << 62; };
  const auto is_text = [&](std::uint64_t id) { return id >= 1 && id <= texts_.size(); };
  bool sound = true;
  if constexpr (requires { body.name; }) sound &= is_text(body.name);
  if constexpr (requires { body.uuid; }) sound &= is_text(body.uuid);
  if constexpr (requires { body.file; }) sound &= is_text(body.file);
  if constexpr (requires { body.metric; })
    sound &=
        is_text(body.metric) && is_text(body.unit) && std::isfinite(body.value) && body.value >= 0;
  if constexpr (requires { body.message; }) sound &= is_text(body.message) && is_text(body.remedy);
  if constexpr (requires { body.shape; })
    sound &= body.shape >= 1 && body.shape <= all<Shape>().size();
  if constexpr (requires { body.work; }) {
    sound &= (body.work >= 1 || std::is_same_v<Body, Call>) && body.work <= all<Work>().size();
  }
  if constexpr (std::is_same_v<Body, Text> || std::is_same_v<Body, Shape> ||
                std::is_same_v<Body, Work>) {
    sound &= body.id == all<Body>().size() + 1;
  }
  if constexpr (requires { body.start; }) sound &= is_time(body.start);
  if constexpr (requires { body.end; }) sound &= is_time(body.end);
  if constexpr (requires { body.time; }) sound &= is_time(body.time);
  if constexpr (requires { body.duration; }) sound &= is_time(body.duration);
  if constexpr (requires { body.kind; }) sound &= body.kind <= static_cast<int>(EventKind::fault);
  return sound;
}

template <std::size_t Type>
bool Records::add(std::uint32_t type, std::string_view bytes) {
  if constexpr (Type == std::variant_size_v<Record>) {
    return false;
  } else {
    if (type != Type) return add<Type + 1>(type, bytes);
    std::variant_alternative_t<Type, Record> body{};
    if (bytes.size() < sizeof body) return false;
    bytes.copy(reinterpret_cast<char*>(&body), sizeof body);
    if (!makes_sense(body)) return false;
    if (Type == kRecordType<Text>) texts_.emplace_back(bytes.substr(sizeof body));
    std::get<Type>(lists_).push_back(body);
    return true;
  }
}

Records::Records(const std::filesystem::path& path) {
  constexpr std::size_t kChunkBytes = 4 * kLongestText;
  std::ifstream file(path, std::ios::binary);
  std::string chunk(kChunkBytes, '\0');
  file.read(chunk.data(), kSpoolMagic.size());
  damaged_ = !chunk.starts_with(kSpoolMagic);
  std::string_view rest;
  while (file && !damaged_) {
    std::ranges::copy(rest, chunk.begin());
    file.read(&chunk[rest.size()], static_cast<std::streamsize>(chunk.size() - rest.size()));
    rest = {chunk.data(), rest.size() + file.gcount()};
    for (std::uint32_t head = 0; rest.size() >= sizeof head && !damaged_;) {
      std::memcpy(&head, rest.data(), sizeof head);
      const std::size_t length = head >> kLengthShift;
      damaged_ = length > 2 * kLongestText;
      if (damaged_ || rest.size() < sizeof head + length) break;
      damaged_ = !add(head & ((1 << kLengthShift) - 1), rest.substr(sizeof head, length));
      rest.remove_prefix(sizeof head + length);
    }
  }
  damaged_ |= !rest.empty();
}

const Gpu* Records::gpu(std::uint64_t ordinal) const {
  const auto found = std::ranges::find(all<Gpu>(), ordinal, &Gpu::ordinal);
  return found == all<Gpu>().end() ? nullptr : &*found;
}

}  // namespace rafter::spool
