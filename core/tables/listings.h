#pragma once

// A report's tables, with what each row stands for.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/model/report.h"
#include "core/model/subject.h"
#include "core/tables/table.h"

namespace rafter {

struct Listing {
  Table table;
  std::vector<std::optional<Subject>> subjects;
};

struct ListingSpec {
  const char* name;
  const char* title;
  // `reference` is the entry that speed-ups are against.
  std::function<Listing(const Report&, std::optional<std::size_t> reference)> make;
};

// The entries come first, and the roofs last.
std::span<const ListingSpec> listing_specs();

}  // namespace rafter
