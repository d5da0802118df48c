#include "core/io/tables/time_column.hpp"

#include <algorithm>
#include <ranges>

#include "core/io/base/time_units.hpp"
#include "core/io/tables/table_header.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

std::string_view without_brackets(std::string_view text) {
  text = trimmed(text);
  const bool has_brackets = text.size() > 1 && ((text[0] == '(' && text.back() == ')') ||
                                                (text[0] == '[' && text.back() == ']'));
  return has_brackets ? trimmed(text.substr(1, text.size() - 2)) : text;
}

std::optional<TimeColumn> dates_in(const Cells& row) {
  const auto date = std::ranges::find_if(row, is_clear_date);
  if (date == row.end()) {
    // In a later column, "06:30" could be the time of a day that is written in an unknown order.
    if (row.empty() || !parse_duration(row[0])) return std::nullopt;
    return TimeColumn{.units = "s", .date_cells = 1, .has_durations = true};
  }
  const bool has_time_of_day =
      date + 1 != row.end() && date->find(':') == std::string_view::npos && date[1].find(':') <= 2;
  return TimeColumn{.index = static_cast<std::size_t>(date - row.begin()),
                    .date_cells = has_time_of_day ? 2U : 1U};
}

/// Returns the last few lines above the data that have a cell for each column, the nearest first.
/// They are a header, and perhaps rows of units.
std::vector<Cells> headers_above(const TableText& table, std::size_t first_row) {
  const HeaderAligner aligner(table, first_row);
  std::vector<Cells> headers;
  std::optional<Line::Kind> kind;
  for (const Line& line : std::span(table.lines()).first(first_row) | std::views::reverse) {
    if (line.kind >= Line::blank || line.text.find_first_not_of("-=+| \t") == std::string::npos)
      continue;
    Cells names = aligner.names_in(line);
    if (names.empty() && line.kind == Line::comment && headers.empty()) continue;
    if (line.kind != kind.value_or(line.kind) || headers.size() == 3) break;
    kind = line.kind;
    headers.push_back(std::move(names));
  }
  return headers;
}

class TimeColumnFinder {
 public:
  TimeColumnFinder(const TableText& table, const TableLayout& layout)
      : first_line_(table.lines()[layout.first_row]),
        row_(table.cells_of(first_line_)),
        headers_(headers_above(table, layout.first_row)) {
    headers_.insert(headers_.begin(), layout.names);
  }

  std::optional<TimeColumn> find(const std::string& clock) const {
    std::optional<TimeColumn> found = named(clock, true);
    if (!found) found = named("time", false);
    if (!found) found = dated();
    if (found && found->has_durations) refuse_other_dates(1);
    if (!found) found = named(clock, false);
    if (!found) found = named("t", true);
    if (!found) found = named("t", false);
    if (!found) refuse_other_dates(0);
    if (!found) found = named_as_time();
    if (found) {
      found->follows_steps =
          found->index > 0 && std::ranges::any_of(headers_, [](const Cells& names) {
            return !names.empty() && names[0] == "step";
          });
    }
    return found;
  }

 private:
  std::optional<TimeColumn> named(const std::string& quantity, bool has_same_case) const {
    for (const Cells& names : headers_) {
      for (std::size_t k = 0; k < names.size() && !quantity.empty(); ++k) {
        const std::optional<std::string> units = units_if_named(names[k], quantity);
        if (!units || !real_in(row_, k)) continue;
        const bool differs_in_case = !names[k].starts_with(quantity);
        TimeColumn column{k, std::string(names[k].substr(0, quantity.size())), *units};
        if (units->empty()) column.units = units_below(names[k], k);
        // "T (K)" is a temperature.
        const bool is_other_quantity = differs_in_case && quantity.size() == 1 &&
                                       !column.units.empty() && !parse_time_units(column.units);
        if (!(differs_in_case && has_same_case) && !is_other_quantity) return column;
      }
    }
    return std::nullopt;
  }

  /// Finds the only column with a name such as "Elapsed time (s)". Several, as in "year,month,day",
  /// leave it open which is the time.
  std::optional<TimeColumn> named_as_time() const {
    for (const Cells& names : headers_ | std::views::reverse) {
      std::vector<TimeColumn> found;
      for (std::size_t k = 0; k < names.size(); ++k) {
        const std::size_t bracket = std::min(names[k].find_first_of("(["), names[k].size());
        const std::string_view name = trimmed(names[k].substr(0, bracket));
        std::optional<std::string> units = units_in_name_of_time(name);
        if (!units || !real_in(row_, k)) continue;
        if (bracket < names[k].size()) units = without_brackets(names[k].substr(bracket));
        if (units->empty()) units = units_below(names[k], k);
        found.push_back({k, std::string(name), *units});
      }
      // The lower lines of a header have units, and a column in seconds need not be the time.
      if (!names.empty()) return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
    }
    return std::nullopt;
  }

  std::string units_below(std::string_view name, std::size_t index) const {
    for (const Cells& cells : headers_) {
      const std::string_view units = index < cells.size() ? without_brackets(cells[index]) : "";
      if (units != name && parse_time_units(units)) return std::string(units);
    }
    return {};
  }

  std::optional<TimeColumn> dated() const {
    std::optional<TimeColumn> column = dates_in(row_);
    for (const Cells& names : headers_) {
      if (column && column->name.empty() && column->index < names.size())
        column->name = names[column->index];
      const std::string name = column && !names.empty() ? lowercase(names[0]) : "";
      if (column && column->has_durations && name.find("m:s") != std::string::npos &&
          name.find("h:m") == std::string::npos)
        reject("its times are minutes and seconds; write them as HH:MM:SS, or as numbers");
    }
    return column;
  }

  /// Without this refusal, a table whose times are not understood would give a row for each step.
  void refuse_other_dates(std::size_t first_column) const {
    for (const Cells& names : headers_) {
      for (std::size_t k = first_column; k < std::min(names.size(), row_.size()); ++k) {
        const bool is_time = std::ranges::any_of(
            std::array{"time", "t", "date", "datetime", "timestamp"},
            [&](const char* word) { return units_if_named(names[k], word).has_value(); });
        if (!is_time || is_number(row_[k])) continue;
        reject(
            "line {} has the time '{:.40}', which is neither a number nor a date such as "
            "2020-01-31 06:00",
            first_line_.number, row_[k]);
      }
    }
  }

  const Line& first_line_;
  Cells row_;
  std::vector<Cells> headers_;
};

}  // namespace

Date TimeColumn::date_in(const Line& line, const Cells& cells) const {
  std::string text(cells[index]);
  if (date_cells == 2) text += ' ' + std::string(cells[index + 1]);
  if (!is_clear_date(text)) {
    reject("line {} has '{:.40}', which is no date such as 2020-01-31 06:00", line.number, text);
  }
  return *parse_date(text);
}

double TimeColumn::duration_in(const Line& line, const Cells& cells) const {
  const std::optional<double> seconds = parse_duration(cells[index]);
  if (!seconds)
    reject("line {} has '{:.40}', which is no time such as 06:30:00", line.number, cells[index]);
  return *seconds;
}

std::optional<std::string> units_if_named(std::string_view name, std::string_view quantity) {
  if (!lowercase(name).starts_with(lowercase(quantity))) return std::nullopt;
  const std::string_view rest = trimmed(name.substr(quantity.size()));
  if (rest.empty() || without_brackets(rest) != rest) return std::string(without_brackets(rest));
  // "time_h" and "t/s" have units too, but "t_min" is as likely to be the least temperature.
  const bool has_mark = rest[0] == '/' || (rest[0] == '_' && quantity.size() > 1);
  if (has_mark && parse_time_units(rest.substr(1))) return std::string(trimmed(rest.substr(1)));
  return std::nullopt;
}

std::optional<TableLayout> find_dated_layout(const TableText& table) {
  const std::vector<Line>& lines = table.lines();
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [&](const Line& line) {
    return line.kind == Line::filled && std::ranges::any_of(table.cells_of(line), is_number);
  });
  const std::optional<TimeColumn> dates =
      last != lines.rend() ? dates_in(table.cells_of(*last)) : std::nullopt;
  if (!dates) return std::nullopt;
  const auto first = std::ranges::find_if(lines, [&](const Line& line) {
    const Cells cells = line.kind == Line::filled ? table.cells_of(line) : Cells{};
    if (dates->index >= cells.size()) return false;
    return dates->has_durations ? parse_duration(cells[0]).has_value()
                                : is_clear_date(cells[dates->index]);
  });
  TableLayout layout{static_cast<std::size_t>(first - lines.begin()), table.cells_of(*last).size()};
  const std::vector<Cells> headers = headers_above(table, layout.first_row);
  const bool has_row_labels = !headers.empty() && !headers[0].empty() && headers[0][0].empty();
  for (std::size_t k = has_row_labels ? 1 : 0; k < layout.width; ++k) {
    if (k < dates->index || k >= dates->index + dates->date_cells) layout.picked.push_back(k);
  }
  return layout.picked.empty() ? std::nullopt : std::optional(layout);
}

std::optional<TimeColumn> find_time_column(const TableText& table, const TableLayout& layout,
                                           const std::string& clock) {
  return TimeColumnFinder(table, layout).find(clock);
}

}  // namespace pinion::io
