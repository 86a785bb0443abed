#include "core/tables/ptx_tables.h"

#include <fmt/core.h>

#include <map>

#include "core/model/kernel_name.h"
#include "core/model/units.h"

namespace rafter {
namespace {

struct Statistic {
  std::string name;
  std::function<Cell(const PtxKernel&)> cell;
};

std::vector<Statistic> statistics() {
  const auto count = [](auto value) { return count_cell(std::optional<double>(value)); };
  using K = const PtxKernel&;
  std::vector<Statistic> all{{"instructions", [=](K k) { return count(k.total_instructions); }}};
  for (std::size_t i = 0; const std::string_view name : enum_names(PtxKind{}))
    all.push_back(
        {fmt::format("  {}", name), [=, at = i++](K k) { return count(k.instructions.at(at)); }});
  for (std::size_t i = 0; const std::string_view name : enum_names(PtxRegister{})) {
    all.push_back(
        {name == "other" ? "other virtual registers" : fmt::format("virtual %{} registers", name),
         [=, at = i++](K k) { return count(k.registers.at(at)); }});
  }
  all.insert(
      all.end(),
      {{"shared bytes",
        [=](K k) {
          Cell cell = count(k.shared_bytes);
          if (k.dynamic_shared) cell.text += " + dynamic";
          return cell;
        }},
       {"real registers", [=](K k) { return count(k.launch.registers); }},
       {"bytes of spill stores", [=](K k) { return count(k.spill_store_bytes); }},
       {"bytes of spill loads", [=](K k) { return count(k.spill_load_bytes); }},
       {"bytes of stack", [=](K k) { return count(k.launch.local_bytes); }},
       {"occupancy",
        [](K k) { return text_cell(figure(k.launch.theoretical_occupancy, format_percent).text); }},
       {"  with a block of",
        [=](K k) {
          return count(k.launch.block.empty() ? std::nullopt
                                              : std::optional(volume(k.launch.block)));
        }},
       {"  limited by", [](K k) { return text_cell(k.launch.occupancy_limit); }}});
  return all;
}

Cell change_cell(const Cell& before, const Cell& after) {
  if (!before.number || !after.number || before.number == after.number) return {};
  return {fmt::format("{:+.0f}", *after.number - *before.number), *after.number - *before.number};
}

}  // namespace

std::string ptx_title(const PtxKernel& kernel) { return short_name(demangle(kernel.name), 32); }

Table ptx_table(const std::vector<PtxColumn>& columns, bool with_change) {
  static const std::vector<Statistic> rows = statistics();
  std::vector<Field> fields{{{"In the code"}, [](auto i) { return Cell{rows[i].name}; }}};
  for (const PtxColumn& column : columns) {
    fields.push_back({{column.title, true}, [kernel = column.kernel](auto i) {
                        Cell cell = rows[i].cell(*kernel);
                        if (cell.number == 0.0) cell.tone = Tone::faint;
                        return cell;
                      }});
  }
  if (with_change && columns.size() == 2) {
    fields.push_back({{"Change", true}, [a = columns[0].kernel, b = columns[1].kernel](auto i) {
                        return change_cell(rows[i].cell(*a), rows[i].cell(*b));
                      }});
  }
  return make_table(rows.size(), fields);
}

std::vector<std::vector<PtxColumn>> side_by_side(std::span<const PtxFile> files) {
  constexpr std::size_t kMostColumns = 4;
  std::map<std::string_view, std::size_t> places;
  std::vector<std::vector<PtxColumn>> named;
  for (const PtxFile& file : files) {
    for (const PtxKernel& kernel : file.kernels) {
      const std::size_t place = places.try_emplace(kernel.name, named.size()).first->second;
      if (place == named.size()) named.emplace_back();
      named[place].push_back(
          {(files.size() > 1 ? fmt::format("{}: ", &file - files.data() + 1) : "") +
               ptx_title(kernel),
           &kernel});
    }
  }
  const auto lone =
      std::ranges::stable_partition(named, [](const auto& own) { return own.size() > 1; });
  std::vector<std::vector<PtxColumn>> groups(named.begin(), lone.begin());
  for (std::size_t i = 0; i < lone.size(); ++i) {
    if (i % kMostColumns == 0) groups.emplace_back();
    groups.back().push_back(lone[static_cast<std::ptrdiff_t>(i)][0]);
  }
  return groups;
}

}  // namespace rafter
