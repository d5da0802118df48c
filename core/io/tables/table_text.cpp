#include "core/io/tables/table_text.hpp"

#include <algorithm>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view separators = " \t,;|";

/// Returns the position of the `#` or `%` that makes a line a comment, if there is one.
std::size_t comment_mark_in(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t,;\"");
  if (first == nowhere || (line[first] != '#' && line[first] != '%')) return nowhere;
  const std::string_view word = line.substr(first, line.find_first_of(" \t,;|\"", first) - first);
  if (is_spreadsheet_error(word)) return nowhere;
  // A spreadsheet fills a cell with # if a value does not fit it.
  const bool is_filled_cell = word.size() > 3 && word.find_first_not_of('#') == nowhere &&
                              line.find_first_of("\t,;", first) == first + word.size();
  if (line.find_first_not_of(" \t") == first && !is_filled_cell) return first;
  // A spreadsheet may quote or indent a comment, but then it puts no number beside it.
  const auto has_number = [&](char separator) {
    return std::ranges::any_of(split_cells(line, separator), is_number);
  };
  return has_number(',') || has_number(';') || has_number('\t') ? nowhere : first;
}

/// Returns the position of the quote that ends the cell which the quote at `opening` starts.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != nowhere && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  const bool ends_cell = at != nowhere && (at + 1 == text.size() || text[at + 1] == '\n' ||
                                           separators.find(text[at + 1]) != nowhere);
  return ends_cell ? at : nowhere;
}

/// Returns the length of the first line, which goes on past line breaks within a quoted cell.
std::size_t line_length(std::string_view text) {
  std::size_t end = std::min(text.find('\n'), text.size());
  if (comment_mark_in(text.substr(0, end)) != nowhere) return end;
  for (std::size_t at = 0; (at = text.substr(0, end).find('"', at)) != nowhere; ++at) {
    const bool starts_cell = at == 0 || separators.find(text[at - 1]) != nowhere;
    const std::size_t closing = starts_cell ? closing_quote(text, at) : nowhere;
    if (closing == nowhere) continue;
    // A quote that stands alone is a ditto mark, and must not join two rows.
    if (closing > end && std::string_view("\t,;|").find(text[at + 1]) != nowhere) continue;
    at = closing;
    if (at > end) end = std::min(text.find('\n', at), text.size());
  }
  return end;
}

std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, line_length(text));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const std::size_t mark = comment_mark_in(line); mark != nowhere) {
      lines.push_back({line.substr(mark + 1), number, Line::comment});
    } else {
      lines.push_back({line, number});
      if (line.find_first_not_of(" \t,;\"") == nowhere) lines.back().kind = Line::empty_cells;
    }
    number += std::ranges::count(line, '\n');
  }
  return lines;
}

/// Whether commas stand only within numbers that spaces keep apart: "1,5 2,25".
bool has_spaced_decimal_commas(std::string_view line) {
  const Cells cells = split_cells(line, ' ');
  return cells.size() > 1 && std::ranges::all_of(cells, is_number);
}

char separator_in(std::string_view line) {
  const auto cells_by = [&](char mark) { return without_empty_end(split_cells(line, mark)); };
  if (cells_by(';').size() > 1 || trimmed(line).ends_with(';')) return ';';
  if (cells_by('\t').size() > 1 && line.find(",\t") == nowhere)
    return std::ranges::all_of(cells_by('\t'), is_number) || !has_spaced_decimal_commas(line) ? '\t'
                                                                                              : ' ';
  if (cells_by('|').size() > 1) return '|';
  const bool has_commas = cells_by(',').size() > 1 || trimmed(line).ends_with(',');
  return has_commas && !has_spaced_decimal_commas(line) ? ',' : ' ';
}

/// Finds the separator from the last line with numbers, since the first lines may be titles.
char separator_of(const std::vector<Line>& lines) {
  const auto holds_text = [](const Line& line) { return line.kind != Line::empty_cells; };
  const auto first = std::ranges::find_if(lines, holds_text);
  if (first == lines.end()) reject("it is empty");
  if (first->text.size() == 5 && first->text.starts_with("sep=")) return first->text[4];
  auto last = std::find_if(lines.rbegin(), lines.rend(), [](const Line& line) {
    return line.kind == Line::filled && line.text.find_first_of("0123456789") != nowhere;
  });
  if (last == lines.rend()) last = std::find_if(lines.rbegin(), lines.rend(), holds_text);
  return separator_in(last->text);
}

}  // namespace

TableText::TableText(std::string_view text)
    : lines_(lines_of(text)), separator_(separator_of(lines_)) {
  const std::string spaces = separator_ == '\t' ? " " : " \t";
  const std::string marks = std::string(" \t\"") + separator_;
  for (Line& line : lines_) {
    if (line.kind == Line::comment) continue;
    if (line.text.find_first_not_of(marks) == nowhere) line.kind = Line::empty_cells;
    if (line.text.find_first_not_of(spaces) == nowhere) line.kind = Line::blank;
  }
}

std::string describe_cell(const Line& line, std::string_view cell, std::size_t index,
                          bool is_picked) {
  if (cell.empty())
    return fmt::format("line {}, column {} is empty; write nan for a missing value", line.number,
                       index + 1);
  std::string_view advice = "; `column=` or FILE:COLUMN reads one column alone";
  if (is_picked || resembles_number(cell)) advice = "";
  if (marks_no_data(cell)) advice = "; write nan for a missing value";
  if (cell.find(',') != nowhere && cell.find('.') != nowhere)
    advice = "; save it without thousands separators";
  return fmt::format("line {}, column {} has '{}', which is no number{}{}", line.number, index + 1,
                     cell.substr(0, 40), typography_in(cell), advice);
}

}  // namespace pinion::io
