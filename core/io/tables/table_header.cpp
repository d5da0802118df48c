#include "core/io/tables/table_header.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

const char* end_of(std::string_view cell) { return cell.data() + cell.size(); }

/// Joins each word to the one before it if `belongs(that one, word)`.
template <class Belongs>
Cells joined_words(const Cells& words, const Belongs& belongs) {
  Cells names;
  for (const std::string_view word : words) {
    if (names.empty() || word.empty() || !belongs(names.back(), word)) {
      names.push_back(word);
    } else {
      names.back() = {names.back().data(), end_of(word)};
    }
  }
  return names;
}

/// Cuts a header where it has a tab or several spaces, as between the columns of aligned text.
Cells names_between_gaps(std::string_view header) {
  return joined_words(split_cells(header, ' '), [](auto name, auto word) {
    return word.data() == end_of(name) + 1 && *end_of(name) == ' ';
  });
}

/// Cuts a header at its spaces, but keeps a unit in brackets with its name: "speed (m / s)".
Cells names_with_units(std::string_view header) {
  return joined_words(split_cells(header, ' '), [](std::string_view name, std::string_view word) {
    const auto count = [&](char mark) { return std::ranges::count(name, mark); };
    return word[0] == '(' || word[0] == '[' || count('(') + count('[') > count(')') + count(']');
  });
}

/// The ways to cut a header into names, with the likeliest first. A header that is a comment is
/// often typed by hand, and then need not have the separator of the rows.
std::vector<Cells> cuts_of(const TableText& table, const Line& header) {
  const bool is_comment = header.kind == Line::comment;
  const bool is_spaced = table.separator() == ' ';
  std::vector<Cells> cuts;
  if (!is_spaced) cuts.push_back(table.cells_of(header));
  if (is_spaced && header.text.find(',') != std::string_view::npos)
    cuts.push_back(without_empty_end(split_cells(header.text, ',')));
  if (is_spaced || is_comment || table.separator() == '\t') {
    // A unit is never the name of a column, so the words are not also tried one by one.
    cuts.push_back(names_with_units(header.text));
    const Cells words = cuts.back();
    if (!is_spaced && !is_comment) cuts.pop_back();
    cuts.push_back(names_between_gaps(header.text));
    if (is_comment && words.size() > 1 && words[0].ends_with(':'))
      cuts.emplace_back(words.begin() + 1, words.end());
  }
  return cuts;
}

bool is_time_of_day(std::string_view cell) {
  return cell.find(':') != std::string_view::npos && resembles_number(cell);
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, lowercase(name)) > 0;
}

bool starts_with_quote(const Line& line) { return trimmed(line.text).starts_with('"'); }

Cells after_an_empty_name(Cells names) {
  names.insert(names.begin(), "");
  return names;
}

}  // namespace

std::vector<std::size_t> find_name(const Cells& names, const std::string& wanted) {
  std::vector<std::size_t> found;
  for (int leniency = 0; leniency < 3 && found.empty(); ++leniency) {
    for (std::size_t k = 0; k < names.size(); ++k) {
      const std::string_view name =
          leniency < 2 ? names[k] : trimmed(names[k].substr(0, names[k].find_first_of("([")));
      if (leniency == 0 ? name == wanted : lowercase(name) == lowercase(wanted)) found.push_back(k);
    }
  }
  return found;
}

bool has_name(const TableText& table, const Line& line, const std::string& wanted) {
  // A year can be a name, but not in a line that has only numbers.
  if (std::ranges::all_of(table.cells_of(line), is_number)) return false;
  return std::ranges::any_of(cuts_of(table, line),
                             [&](const Cells& names) { return !find_name(names, wanted).empty(); });
}

Cells names_after_labels(const TableText& table, const Line& header, const Line& row) {
  const Cells cells = table.cells_of(row);
  if (header.kind == Line::comment || cells.size() < 2) return {};
  const Cells names = table.cells_of(header);
  const bool is_one_short = names.size() + 1 == cells.size();
  const bool is_quoted = starts_with_quote(header) && starts_with_quote(row) &&
                         !trimmed(row.text).ends_with('"') && !names.empty() && !names[0].empty();
  if (is_one_short && is_quoted && (table.separator() != ',' || is_number(cells[0])))
    return after_an_empty_name(names);
  if (table.separator() != ' ' || !header.text.starts_with(' ') || row.text.starts_with(' '))
    return {};
  if (is_one_short && header.text[1] != ' ') return after_an_empty_name(names);
  // In aligned text, each name ends where its column does.
  const auto ends_a_column = [&](std::string_view name) {
    return std::ranges::any_of(cells, [&](std::string_view cell) {
      return end_of(cell) - row.text.data() == end_of(name) - header.text.data();
    });
  };
  const Cells aligned = joined_words(names, [&](auto name, auto) { return !ends_a_column(name); });
  const bool is_aligned = aligned.size() + 1 == cells.size() && ends_a_column(aligned.back()) &&
                          aligned[0].data() - header.text.data() > std::ssize(cells[0]);
  return is_aligned ? after_an_empty_name(aligned) : Cells{};
}

HeaderAligner::HeaderAligner(const TableText& table, std::size_t first_row)
    : table_(table), first_line_(table.lines()[first_row]) {
  std::int64_t count = first_cells_[0] == "1" ? 1 : 0;
  std::vector<double> second_column;
  for (const Line& line : std::span(table.lines()).subspan(first_row)) {
    if (line.kind != Line::filled) continue;
    const Cells cells = split_cells(line.text, table.separator());
    full_widths_.insert(cells.size());
    filled_widths_.insert(without_empty_end(cells).size());
    counts_rows_ = counts_rows_ && !cells.empty() && cells[0] == std::to_string(count++);
    if (counts_rows_) second_column.push_back(real_in(cells, 1).value_or(std::nan("")));
    has_decimal_point_ = has_decimal_point_ || line.text.find('.') != std::string_view::npos;
  }
  second_column_rises_ = counts_rows_ && rises_evenly(second_column);
}

/// Whether a header is one name short because the rows start with labels, which is how R and pandas
/// read such a table. A decimal comma, or a space within a cell, would add a cell too.
bool HeaderAligner::has_row_labels(const Line& header, const Cells& names) const {
  if (header.kind == Line::comment || filled_widths_ != std::set{names.size() + 1}) return false;
  if (!counts_rows_ && resembles_number(first_cells_[0])) return false;
  // A name such as "day" fits a column that counts, and then another column lacks its name.
  if (counts_rows_ && !second_column_rises_ &&
      is_one_of(names[0], {"day", "frame", "hour", "i", "id", "index", "iter", "iteration", "k",
                           "month", "n", "no", "row", "sample", "step", "t", "time", "week"}))
    return false;
  if (table_.separator() != ' ' && table_.separator() != ',') return true;
  if (!std::all_of(first_cells_.begin() + 1, first_cells_.end(), is_number) &&
      !starts_with_quote(first_line_))
    return false;
  return names.size() > 1 && (table_.separator() == ' ' || has_decimal_point_);
}

Cells HeaderAligner::names_in(const Line& header) const {
  if (Cells names = names_after_labels(table_, header, first_line_); !names.empty()) return names;
  const std::vector<Cells> cuts = cuts_of(table_, header);
  Cells all = split_cells(header.text, table_.separator());
  const bool fits_with_empty_end = table_.separator() != ' ' && full_widths_.contains(all.size());
  if (fits_with_empty_end && full_widths_.size() == 1 && cuts[0].size() > 1) return all;
  for (const Cells& names : cuts) {
    if (filled_widths_.contains(names.size())) return names;
  }
  if (fits_with_empty_end) return all;
  Cells names = table_.cells_of(header);
  // LabVIEW ends its header with a column for comments, of which the rows have no trace.
  if (table_.separator() != ' ' && filled_widths_ == std::set{names.size() - 1} &&
      is_one_of(names.back(), {"comment", "comments"}))
    return names;
  if (names == cuts[0] && has_row_labels(header, names)) return after_an_empty_name(names);

  // Where spaces are the separator, they also cut a date from its time of day.
  const auto clock = std::ranges::find_if(first_cells_, is_time_of_day) - first_cells_.begin();
  if (table_.separator() != ' ' || counts_rows_ || clock == 0 || clock > std::ssize(names) ||
      names != cuts[0] || first_cells_.size() != names.size() + 1 ||
      is_number(first_cells_[clock - 1]))
    return {};
  names.insert(names.begin() + clock, "");
  return names;
}

}  // namespace pinion::io
