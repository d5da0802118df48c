#include "core/io/tables/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

/// Parses a real number at the start of the text, and removes it from the text.
std::optional<double> take_real(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    const std::string_view digits(text.begin(), end);
    const bool is_tiny =
        digits.find("e-") != std::string_view::npos || digits.find("E-") != std::string_view::npos;
    value = (text[0] == '-' ? -1 : 1) * (is_tiny ? 0 : std::numeric_limits<double>::infinity());
  }
  text.remove_prefix(end - text.begin());
  return value;
}

std::optional<Number> parse_plain(std::string_view text) {
  // Only a complex number may be in brackets. In accounts, brackets make a real number negative.
  if (text.starts_with('(') && text.ends_with("j)")) text = text.substr(1, text.size() - 2);
  const std::optional<double> first = take_real(text);
  if (!first) return std::nullopt;
  if (text.empty()) return Number{*first};
  if (text == "j" || text == "i") return Number{{0, *first}, true};
  // NumPy used to write a negative imaginary part as "+-2j".
  if (text.starts_with("+-")) text.remove_prefix(1);
  const std::optional<double> second =
      text[0] == '+' || text[0] == '-' ? take_real(text) : std::nullopt;
  if (!second || (text != "j" && text != "i")) return std::nullopt;
  return Number{{*first, *second}, true};
}

/// Fortran leaves the E out of an exponent of three digits: "0.125-101". This puts it back.
void restore_exponent_letter(std::string& text) {
  const std::size_t point = text.find('.');
  if (point == std::string::npos || text.size() < point + 6) return;
  const std::size_t sign = text.size() - 4;
  const bool has_one_whole_digit = point < 2 || !is_digit(text[point - 2]);
  if (has_one_whole_digit && (text[sign] == '+' || text[sign] == '-') && is_digit(text[sign - 1]) &&
      text[sign + 1] != '0' && is_digit(text.back()))
    text.insert(sign, "e");
}

}  // namespace

Cells split_cells(std::string_view line, char separator) {
  const bool is_spaced = separator == ' ';
  Cells cells;
  // A quote within a cell, as for inches, is ordinary text. So is one that nothing closes.
  bool starts_quoted = false;
  bool is_quoted = false;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] == '"') {
      starts_quoted = starts_quoted || trimmed(line.substr(start, at - start)).empty();
      is_quoted = starts_quoted && !is_quoted && line.find('"', at + 1) != std::string_view::npos;
    }
    if (at < line.size() &&
        (is_quoted || (line[at] != separator && !(is_spaced && line[at] == '\t'))))
      continue;
    std::string_view cell = trimmed(line.substr(start, at - start));
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"'))
      cell = trimmed(cell.substr(1, cell.size() - 2));
    if (!is_spaced || !cell.empty() || starts_quoted) cells.push_back(cell);
    start = at + 1;
    starts_quoted = false;
  }
  return cells;
}

Cells without_empty_end(Cells cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<Number> parse_number(std::string_view cell) {
  if (const std::optional<Number> number = parse_plain(cell)) return number;
  if (cell == "NA") return Number{std::numeric_limits<double>::quiet_NaN()};
  if (cell.starts_with(',') || cell.ends_with(',')) return std::nullopt;
  constexpr std::string_view typographic_minus = "\u2212";
  constexpr std::string_view no_break_space = "\u00A0";
  while (cell.starts_with(no_break_space)) cell.remove_prefix(no_break_space.size());
  while (cell.ends_with(no_break_space)) cell.remove_suffix(no_break_space.size());
  std::string plain;
  for (; !cell.empty();
       cell.remove_prefix(cell.starts_with(typographic_minus) ? typographic_minus.size() : 1)) {
    const std::size_t kind = std::string_view(",dD").find(cell[0]);
    plain += cell.starts_with(typographic_minus)
                 ? '-'
                 : (kind != std::string_view::npos ? ".ee"[kind] : cell[0]);
  }
  restore_exponent_letter(plain);
  return parse_plain(plain);
}

std::optional<double> real_in(const Cells& cells, std::size_t index) {
  const std::optional<Number> number =
      index < cells.size() ? parse_number(cells[index]) : std::nullopt;
  return number ? std::optional(number->value.real()) : std::nullopt;
}

bool rises_evenly(const std::vector<double>& numbers) {
  if (numbers.size() < 2) return false;
  const double step = numbers[1] - numbers[0];
  return std::ranges::adjacent_find(numbers, [&](double a, double b) {
           return !(std::abs(b - a - step) < 0.25 * step);
         }) == numbers.end();
}

bool is_spreadsheet_error(std::string_view cell) {
  // These are #N/A in the languages that spell it without a mark at its end.
  constexpr std::array translations{
      "#NV", "#I/T", "#YOK", "#Н/Д", "#Δ/Υ", "#HIÁNYZIK", "#NENÍ_K_DISPOZICI"};
  const bool is_in_capitals =
      std::ranges::none_of(cell, [](char c) { return c >= 'a' && c <= 'z'; });
  return cell.size() > 2 && cell.starts_with('#') && is_in_capitals &&
         (cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("#N/") ||
          std::ranges::count(translations, cell) > 0);
}

bool marks_no_data(std::string_view cell) {
  constexpr std::array words{"-",      "--",     "---",      ".",     "?",       "<na>",    "\\n",
                             "\u2013", "\u2014", "err",      "error", "invalid", "missing", "n.a.",
                             "n.d.",   "n/a",    "na",       "nat",   "nd",      "nil",     "none",
                             "null",   "over",   "overflow", "ovf"};
  constexpr std::size_t longest = 16;
  if (cell.empty() || cell.size() > longest) return false;
  // Fortran fills a field with asterisks if a number does not fit it, and Microsoft's C library
  // wrote "1.#QNAN".
  return std::ranges::count(words, lowercase(cell)) > 0 || is_spreadsheet_error(cell) ||
         cell.starts_with("Err:") || cell.find("1.#") <= 1 ||
         cell.find_first_not_of('*') == std::string_view::npos;
}

bool resembles_number(std::string_view cell) {
  const auto letters =
      std::ranges::count_if(cell, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
  // The first digit may follow signs, a bracket, a currency symbol, or the mark of a limit: "<0.5".
  const std::size_t first = cell.find_first_not_of("+-.(<>$\u00A3\u20AC\u2212 ");
  return parse_number(cell) ||
         (letters <= 1 && first != std::string_view::npos && is_digit(cell[first]));
}

bool could_be_grouped(std::string_view cell, char mark) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const std::size_t at = cell.find(mark);
  return at >= 1 && at <= 3 && cell[0] != '0' && cell.size() == at + 4 &&
         std::ranges::all_of(cell.substr(at + 1), is_digit);
}

std::string pattern_of(std::string_view label) {
  constexpr std::array calendar{"january",  "february", "march",    "april",     "may",
                                "june",     "july",     "august",   "september", "october",
                                "november", "december", "monday",   "tuesday",   "wednesday",
                                "thursday", "friday",   "saturday", "sunday"};
  const std::string text = lowercase(label);
  const auto is_spelt_by_text = [&](std::string_view name) { return name.starts_with(text); };
  if (text.size() >= 3 && std::ranges::any_of(calendar, is_spelt_by_text)) return "calendar";
  if (std::ranges::none_of(text, is_digit)) return {};
  std::string pattern;
  for (const char c : text) {
    const char kind = is_digit(c) ? '0' : (c >= 'a' && c <= 'z' ? 'a' : c);
    if (!pattern.ends_with(kind)) pattern += kind;
  }
  return pattern;
}

}  // namespace pinion::io
