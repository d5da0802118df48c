#include "core/io/table_checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

std::span<const Line> data_of(const TableText& table, const TableLayout& layout) {
  return std::span(table.lines()).subspan(layout.first_row);
}

std::optional<double> real_in(const Cells& cells, std::size_t index) {
  const std::optional<Number> number =
      index < cells.size() ? parse_number(cells[index]) : std::nullopt;
  return number ? std::optional(number->value.real()) : std::nullopt;
}

/// Whether a label is, starts with or ends with a word such as "Total".
bool names_a_summary(std::string_view label) {
  constexpr std::array words{"average",    "averages", "avg",      "gesamt", "mean",  "median",
                             "mittelwert", "moyenne",  "promedio", "somme",  "std",   "stddev",
                             "stdev",      "subtotal", "sum",      "summe",  "total", "totals"};
  const std::string plain = lowercase(label.substr(0, label.find_last_not_of(":. ") + 1));
  return std::ranges::count(words, plain.substr(0, plain.find(' '))) > 0 ||
         std::ranges::count(words, plain.substr(plain.rfind(' ') + 1)) > 0;
}

/// Whether a label is a word that often names a summary, but may also be a name or a unit.
bool may_name_a_summary(std::string_view label) {
  constexpr std::array words{"", "all", "count", "max", "maximum", "min", "minimum", "overall"};
  return std::ranges::count(words, lowercase(label.substr(0, label.find_last_not_of(":. ") + 1))) >
         0;
}

/// Whether the last value is, to the three digits that a spreadsheet may show, a summary of the
/// rest.
bool ends_in_a_summary(std::vector<double> values) {
  const double last = values.back();
  values.pop_back();
  if (values.size() < 2) return false;
  const double sum = std::reduce(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  return std::ranges::any_of(
      std::array{sum, sum / count, count, std::ranges::min(values), std::ranges::max(values)},
      [&](double summary) { return std::abs(summary - last) <= 5e-3 * std::abs(summary); });
}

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
  if (labels.size() < 2) return false;
  const double step = labels.size() > 2 ? labels[1] - labels[0] : 1;
  return std::ranges::adjacent_find(labels, [&](double a, double b) {
           return !(std::abs(b - a - step) < 0.25 * step);
         }) == labels.end();
}

}  // namespace

void check_for_summaries(const TableText& table, const TableLayout& layout) {
  const Cells first = table.cells_of(table.lines()[layout.first_row]);
  const auto refuse = [](const Line& line, std::string_view label) {
    reject(
        "line {} is a total or another summary{}, and no row of data; delete it, or start it with "
        "#",
        line.number, label.empty() ? "" : fmt::format(" ('{:.40}')", label));
  };
  // Only a row's label counts: its first cell that is neither empty nor a number.
  const auto label_index = [](const Cells& cells) -> std::size_t {
    return std::ranges::find_if(cells,
                                [](auto cell) { return !cell.empty() && !is_number(cell); }) -
           cells.begin();
  };
  std::vector<double> values;
  std::size_t dated_rows = 0;
  const Line* last = nullptr;
  for (const Line& line : data_of(table, layout)) {
    if (line.kind != Line::filled) continue;
    const Cells cells = table.cells_of(line);
    const std::size_t k = label_index(cells);
    const std::string_view label = k < cells.size() ? cells[k] : "";
    const std::string_view usual = k < first.size() ? first[k] : "";
    const bool is_category =
        names_a_summary(usual) || (!usual.empty() && may_name_a_summary(usual));
    const bool is_before_values = k <= layout.picked[0] || usual.empty();
    if (names_a_summary(label) && !is_category && is_before_values) refuse(line, label);
    last = &line;
    values.push_back(real_in(cells, layout.picked[0]).value_or(0));
    if (!cells.empty() && resembles_number(cells[0])) ++dated_rows;
  }
  const Cells cells = table.cells_of(*last);
  if (layout.picked[0] == 0 || cells.empty() || first[0].empty() || values.size() < 3) return;
  // In any language, a word that ends a column of times or dates labels no further measurement.
  const bool ends_times = dated_rows + 1 == values.size() && !resembles_number(cells[0]) &&
                          !cells[0].empty() && !marks_no_data(cells[0]);
  const bool is_doubtful = may_name_a_summary(cells[0]) && !may_name_a_summary(first[0]);
  if ((ends_times || is_doubtful) && ends_in_a_summary(values)) refuse(*last, cells[0]);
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
  for (const Line& line : std::span(table.lines()).first(layout.first_row)) {
    std::string text = lowercase(line.text);
    std::ranges::replace_if(
        text,
        [](char c) { return std::string_view("_:=,;|\"()").find(c) != std::string_view::npos; },
        ' ');
    const Cells words = split_cells(text, ' ');
    if (std::ranges::count_if(words, is_number) != 1) continue;
    const double number = *real_in(words, std::ranges::find_if(words, is_number) - words.begin());
    if (words.size() == 2 && words[0] == "nrows") notes.rows = number;
    if (words.size() == 2 && words[0] == "ncols") notes.columns = number;
    std::erase(text, ' ');
    const auto says = [&](std::string_view key) { return text.find(key) != std::string::npos; };
    // "Missing: 3" may be a count, but no count is negative, and few are as large as a marker.
    const bool is_no_count = number < 0 || number >= 999;
    if (says("nodata") || says("fillvalue") || (is_no_count && (says("missing") || says("null"))))
      notes.no_data.push_back(number);
  }
  return notes;
}

}  // namespace pinion::io
