#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace rafter {

enum class Tone : std::uint8_t { plain, good, bad, faint };

struct Cell {
  std::string text;
  std::optional<double> number;  // What it sorts by, if not its text.
  Tone tone = Tone::plain;
};

struct Column {
  std::string title;
  bool numeric = false;
  std::string help;
};

// What the terminal and the window both show. Cells are made on demand, from data that must
// outlive the table.
struct Table {
  std::vector<Column> columns;
  std::size_t rows = 0;
  std::function<Cell(std::size_t row, std::size_t column)> cell;
};

// A column together with the way to get its cell from a row.
struct Field {
  Column column;
  std::function<Cell(std::size_t row)> cell;
};

Table make_table(std::size_t rows, const std::vector<Field>& fields);

// A figure's cell, or a dash where it is unknown.
Cell figure(std::optional<double> value, const std::function<std::string(double)>& format);
Cell count_cell(std::optional<double> count);
Cell text_cell(const std::optional<std::string>& text);

// Whether every cell of a column is empty or unknown.
bool is_blank(const Table& table, std::size_t column);

}  // namespace rafter
