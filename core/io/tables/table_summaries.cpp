#include "core/io/tables/table_summaries.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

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
  constexpr std::array words{"",        "all", "annual",  "count",   "max",
                             "maximum", "min", "minimum", "overall", "ytd"};
  return std::ranges::count(words, lowercase(label.substr(0, label.find_last_not_of(":. ") + 1))) >
         0;
}

/// Whether a value is, to the three digits that a spreadsheet may show, a statistic of others.
bool is_summary_of(double value, std::span<const double> others) {
  if (others.size() < 2) return false;
  const double sum = std::reduce(others.begin(), others.end());
  const auto count = static_cast<double>(others.size());
  const double squares =
      std::transform_reduce(others.begin(), others.end(), 0.0, std::plus(),
                            [&](double x) { return std::pow(x - sum / count, 2); });
  return std::ranges::any_of(
      std::array{sum, sum / count, count, std::ranges::min(others), std::ranges::max(others),
                 std::sqrt(squares / count), std::sqrt(squares / (count - 1))},
      [&](double summary) { return std::abs(summary - value) <= 5e-3 * std::abs(summary); });
}

[[noreturn]] void refuse_summary(const Line& line, std::string_view label) {
  reject(
      "line {} is a total or another summary{}, and no row of data; delete it, or start it with #",
      line.number, label.empty() ? "" : fmt::format(" ('{:.40}')", label));
}

/// Refuses a row with a label such as "Total", unless the first row shows that to be a category.
void check_labels(const TableText& table, const TableLayout& layout) {
  const Cells first = table.cells_of(table.lines()[layout.first_row]);
  for (const Line& line : data_of(table, layout)) {
    if (line.kind != Line::filled) continue;
    const Cells cells = table.cells_of(line);
    const auto label =
        std::ranges::find_if(cells, [](auto cell) { return !cell.empty() && !is_number(cell); });
    if (label == cells.end() || !names_a_summary(*label)) continue;
    const std::size_t k = label - cells.begin();
    const std::string_view usual = k < first.size() ? first[k] : "";
    const bool is_category =
        names_a_summary(usual) || (!usual.empty() && may_name_a_summary(usual));
    if (!is_category && (k <= layout.picked[0] || usual.empty())) refuse_summary(line, *label);
  }
}

/// Refuses a row at either end whose label is unlike the others, and whose value sums them up.
void check_ends(const TableText& table, const TableLayout& layout) {
  if (layout.picked[0] == 0) return;
  std::vector<const Line*> lines;
  std::vector<std::string_view> labels;
  std::vector<double> values;
  for (const Line& line : data_of(table, layout)) {
    if (line.kind != Line::filled) continue;
    const Cells cells = table.cells_of(line);
    lines.push_back(&line);
    labels.push_back(cells.empty() ? "" : cells[0]);
    values.push_back(real_in(cells, layout.picked[0]).value_or(0));
  }
  if (labels[0].empty()) return;
  if (names_a_summary(labels[0]) && std::ranges::count_if(labels, names_a_summary) == 1 &&
      is_summary_of(values[0], std::span(values).subspan(1)))
    refuse_summary(*lines[0], labels[0]);

  // Refuses the first row that is not `usual`, if no later row is either.
  const auto check_last_rows = [&](const auto& is_usual) {
    const auto odd = std::ranges::find_if_not(labels, is_usual);
    const std::size_t k = odd - labels.begin();
    if (odd != labels.end() && std::none_of(odd, labels.end(), is_usual) &&
        is_summary_of(values[k], std::span(values).first(k)))
      refuse_summary(*lines[k], *odd);
  };
  check_last_rows([](auto label) { return !may_name_a_summary(label); });
  // In any language, a word that ends a column of times or dates labels no further measurement.
  check_last_rows([](auto label) { return resembles_number(label) || marks_no_data(label); });
  const std::string pattern = pattern_of(labels[0]);
  if (pattern.empty() || resembles_number(labels[0])) return;
  check_last_rows([&](auto label) {
    const std::string own = pattern_of(label);
    return own == pattern || (!own.empty() && !is_number(label));
  });
}

}  // namespace

void check_for_summaries(const TableText& table, const TableLayout& layout) {
  check_labels(table, layout);
  check_ends(table, layout);
}

}  // namespace pinion::io
