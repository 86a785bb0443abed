#include "core/tables/table.h"

#include <fmt/core.h>

namespace rafter {
namespace {

Cell unknown() { return {.text = "–", .tone = Tone::faint}; }

}  // namespace

Table make_table(std::size_t rows, const std::vector<Field>& fields) {
  Table table{.rows = rows, .cell = [fields](std::size_t row, std::size_t column) {
                return fields[column].cell(row);
              }};
  for (const Field& field : fields) table.columns.push_back(field.column);
  return table;
}

Cell figure(std::optional<double> value, const std::function<std::string(double)>& format) {
  return value ? Cell{format(*value), value} : unknown();
}

Cell count_cell(std::optional<double> count) {
  return figure(count, [](double value) { return fmt::format("{:.0f}", value); });
}

Cell text_cell(const std::optional<std::string>& text) { return text ? Cell{*text} : unknown(); }

bool is_blank(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows; ++row) {
    const std::string text = table.cell(row, column).text;
    if (!text.empty() && text != unknown().text) return false;
  }
  return true;
}

}  // namespace rafter
