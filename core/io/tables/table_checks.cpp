#include "core/io/tables/table_checks.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

/// Whether the first column shows that no row is missing: it has labels, or numbers in even steps.
bool has_complete_labels(const TableText& table, const TableLayout& layout) {
  if (layout.picked[0] == 0) return false;
  std::vector<double> labels;
  for (const Line& line : data_of(table, layout)) {
    if (line.kind != Line::filled) continue;
    const Cells cells = table.cells_of(line);
    if (cells.empty() || cells[0].empty()) return false;
    if (!is_number(cells[0])) return true;
    labels.push_back(*real_in(cells, 0));
  }
  return labels.size() == 2 ? std::abs(labels[1] - labels[0] - 1) < 0.25 : rises_evenly(labels);
}

/// Refuses a row of data that has text in place of a number, and so was taken for a row of units.
void check_row_above(const TableText& table, const TableLayout& layout) {
  const auto above = std::span(table.lines()).first(layout.first_row) | std::views::reverse;
  const auto line = std::ranges::find(above, Line::filled, &Line::kind);
  if (line == above.end() || (layout.header != nullptr && &*line <= layout.header)) return;
  const Cells cells = table.cells_of(*line);
  const Cells first = table.cells_of(table.lines()[layout.first_row]);
  const std::size_t picked = layout.picked[0];
  if (cells.size() != first.size() || picked >= cells.size() || cells[picked].empty()) return;
  const auto continues_labels = [](std::string_view cell, std::string_view next) {
    return !is_number(cell) && !pattern_of(cell).empty() && pattern_of(cell) == pattern_of(next);
  };
  const bool is_data =
      std::ranges::mismatch(cells, first, std::not_fn(continues_labels)).in1 != cells.end();
  const bool is_repeated =
      layout.header != nullptr && &*line > layout.header + 1 && line[1].text == line->text;
  if (is_data || is_repeated) reject("{}", describe_cell(*line, cells[picked], picked, true));
}

/// Refuses settings such as "Gain,10" above rows that start with times, where no name shows which
/// of the lines are data.
void check_for_settings(const TableText& table, const TableLayout& layout) {
  if (layout.header != nullptr || layout.picked.size() > 1 || layout.picked[0] == 0) return;
  const Line* last_setting = nullptr;
  std::size_t timed_rows = 0;
  for (const Line& line : data_of(table, layout)) {
    if (line.kind != Line::filled) continue;
    const Cells cells = table.cells_of(line);
    if (cells.empty() || cells[0].empty() || marks_no_data(cells[0])) return;
    if (resembles_number(cells[0])) {
      if (last_setting == nullptr) return;
      ++timed_rows;
    } else {
      if (timed_rows > 0) return;
      last_setting = &line;
    }
  }
  // Under a header, one such row is more likely a named case, as "control" is among doses.
  if (timed_rows < 2 || (!layout.names.empty() && last_setting == &table.lines()[layout.first_row]))
    return;
  reject(
      "line {} starts with a word and all later rows with a number, so it may be a setting and no "
      "row of data; start each such line with #, or pick the column by its name",
      last_setting->number);
}

/// Cuts a line such as "# missing values: -99, -999" into its words and numbers, in lower case.
std::string as_words(std::string_view line, bool has_decimal_commas) {
  std::string text = lowercase(line);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_decimal = has_decimal_commas && text[at] == ',' && at > 0 &&
                            is_digit(text[at - 1]) && is_digit(text[at + 1]);
    if (!is_decimal && std::string_view("_:=,;|\"()[]").find(text[at]) != std::string_view::npos)
      text[at] = ' ';
  }
  return text;
}

}  // namespace

void check_first_rows(const TableText& table, const TableLayout& layout) {
  check_row_above(table, layout);
  check_for_settings(table, layout);
}

std::string describe_missing_row(const TableText& table, const TableLayout& layout) {
  const std::vector<Line>& lines = table.lines();
  const bool is_one_column = layout.width == 1;
  const auto is_gap = [](const Line& line) { return line.kind >= Line::blank; };
  std::size_t begin = layout.first_row;
  while (begin > 0 && is_gap(lines[begin - 1])) --begin;
  const bool has_header =
      begin > 0 && lines[begin - 1].kind == Line::filled && !layout.names.empty();
  if (!has_header) begin = layout.first_row;

  // A program that adds a carriage return of its own leaves a blank line after every line.
  bool is_double_spaced = lines.size() > 2;
  for (std::size_t k = layout.first_row; k < lines.size(); ++k) {
    const bool is_odd = (k - layout.first_row) % 2 == 1;
    is_double_spaced = is_double_spaced && (lines[k].kind == Line::blank) == is_odd;
  }
  is_double_spaced = is_double_spaced && lines.back().kind == Line::blank &&
                     (!has_header || begin + 1 == layout.first_row);

  const Line* gap = nullptr;
  for (const Line& line : std::span(lines).subspan(begin)) {
    const bool is_missing = line.kind == Line::empty_cells ||
                            (line.kind == Line::blank && is_one_column && !is_double_spaced);
    if (is_missing && gap == nullptr) gap = &line;
    // Empty rows at the end are padding, unless a quoted empty cell stands for a value.
    const bool follows_gap =
        line.kind == Line::filled || (is_one_column && trimmed(line.text) == "\"\"");
    if (gap == nullptr || !follows_gap) continue;
    if (has_complete_labels(table, layout)) break;
    return fmt::format(
        "line {} is empty, so later rows could be misplaced; write nan for each missing value, or "
        "delete the line",
        gap->number);
  }
  return {};
}

TableNotes read_notes(const TableText& table, const TableLayout& layout) {
  TableNotes notes;
  const auto cell_count = static_cast<double>(data_of(table, layout).size() * layout.width);
  for (const Line& line : std::span(table.lines()).first(layout.first_row)) {
    std::string text = as_words(line.text, table.separator() != ',');
    Cells words = split_cells(text, ' ');
    std::erase_if(words, [](auto word) { return word == "or" || word == "and"; });
    // Several numbers are a list only if no other word stands between them.
    std::vector<double> numbers;
    std::size_t at = std::ranges::find_if(words, is_number) - words.begin();
    for (; real_in(words, at); ++at) numbers.push_back(*real_in(words, at));
    if (numbers.empty() || std::ranges::count_if(words, is_number) > std::ssize(numbers)) continue;
    if (words.size() == 2 && words[0] == "nrows") notes.rows = numbers[0];
    if (words.size() == 2 && words[0] == "ncols") notes.columns = numbers[0];
    std::erase(text, ' ');
    const auto says = [&](std::string_view key) { return text.find(key) != std::string::npos; };
    // "Missing: 3" may be a count, but few counts are as large as a marker.
    const bool is_no_count = std::ranges::any_of(numbers, [&](double number) {
      return number < 0 || number >= 999 || number > cell_count || number != std::floor(number);
    });
    if (says("nodata") || says("fillvalue") || (is_no_count && (says("missing") || says("null"))))
      notes.no_data.insert(notes.no_data.end(), numbers.begin(), numbers.end());
  }
  return notes;
}

}  // namespace pinion::io
