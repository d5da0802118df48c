#include "core/io/table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/io/cells.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

struct Line {
  std::string_view text;
  std::size_t number;

  bool is_comment = false;
};

bool starts_comment(std::string_view text) {
  constexpr std::array spreadsheet_errors{"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                          "#NUM!",   "#REF!", "#VALUE!"};
  return text.starts_with('%') ||
         (text.starts_with('#') && std::ranges::none_of(spreadsheet_errors, [&](const char* error) {
            return text.starts_with(error);
          }));
}

/// Returns the lines that hold anything.
std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::size_t first = line.find_first_not_of(" \t,;\"");
    if (first == std::string_view::npos) continue;
    const bool is_comment = starts_comment(line.substr(first));
    lines.push_back({is_comment ? line.substr(first + 1) : line, number, is_comment});
  }
  return lines;
}

bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

/// Whether commas stand only within numbers that spaces keep apart: "1,5 2,25".
bool has_spaced_decimal_commas(std::string_view line) {
  const Cells cells = split_cells(line, ' ');
  return cells.size() > 1 && std::ranges::all_of(cells, is_number);
}

/// Finds the separator from the last line with numbers, since the first lines may be titles.
char separator_of(const std::vector<Line>& lines) {
  if (lines[0].text.size() == 5 && lines[0].text.starts_with("sep=")) return lines[0].text[4];
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [](const Line& line) {
    return !line.is_comment && line.text.find_first_of("0123456789") != std::string_view::npos;
  });
  const std::string_view line = last != lines.rend() ? last->text : lines.back().text;
  const auto parts_it = [&](char mark) { return split_cells(line, mark).size() > 1; };
  if (parts_it(';') || trimmed(line).ends_with(';')) return ';';
  if (parts_it('\t') && line.find(",\t") == std::string_view::npos)
    return std::ranges::all_of(split_cells(line, '\t'), is_number) ||
                   !has_spaced_decimal_commas(line)
               ? '\t'
               : ' ';
  if (parts_it('|')) return '|';
  return (parts_it(',') || trimmed(line).ends_with(',')) && !has_spaced_decimal_commas(line) ? ','
                                                                                             : ' ';
}

class TableReader {
 public:
  TableReader(const std::vector<Line>& lines, std::string column)
      : separator_(separator_of(lines)), column_(std::move(column)) {}

  void take(const Line& line) {
    Cells cells = split_cells(line.text, separator_);
    if (cells.empty() || (line.is_comment && width_ > 0)) return;
    if (width_ == 0) {
      if (line.is_comment || !starts_data(cells)) return take_header(line, cells);
      first_line_ = line.number;
      begin_data(cells);
    }
    take_row(line, std::move(cells));
  }

  Table finish() {
    if (width_ == 0 && !column_.empty()) refuse_column();
    if (width_ == 0)
      reject("it has no row of numbers{}",
             names_.empty() ? "" : "; " + doubt_about(*head_, names_));
    check_marks();
    const Shape shape{std::ssize(values_) / std::ssize(picked_), std::ssize(picked_)};
    Table table{is_complex_ ? Array::from_complex(shape, values_) : Array(shape, real_parts()), {}};
    for (std::size_t k : picked_) {
      if (names_.size() == width_) table.names.emplace_back(names_[k]);
    }
    return table;
  }

 private:
  void take_header(const Line& line, const Cells& cells) {
    if (is_named_) return;  // A row of units may follow the names.
    const bool is_like_data =
        cells.size() <= names_.size() && std::ranges::any_of(cells, is_number);
    if (is_like_data && !column_.empty() && !names_column(cells)) return;
    head_ = line;
    names_ = cells;
    is_named_ = names_column(cells);
  }

  /// Finds the wanted column by its name. Case is ignored if there is no exact match.
  std::size_t find_column(const Cells& cells) const {
    auto found = std::ranges::find(cells, column_);
    if (found == cells.end()) found = std::ranges::find(cells, lowercase(column_), lowercase);
    return found - cells.begin();
  }

  bool names_column(const Cells& cells) const {
    return !column_.empty() && find_column(cells) < cells.size() &&
           !std::ranges::all_of(cells, is_number);
  }

  std::optional<std::size_t> wanted_column() const {
    if (is_named_) return find_column(names_);
    std::size_t index = 0;
    const auto [end, error] =
        std::from_chars(column_.data(), column_.data() + column_.size(), index);
    return error == std::errc{} && *end == '\0' ? std::optional(index) : std::nullopt;
  }

  /// pandas heads its column of row numbers with an empty cell, and numbers the others too.
  static bool is_pandas_header(const Cells& cells) {
    return cells.size() > 1 && cells[0].empty() && cells[1] == "0" &&
           cells.back() == std::to_string(cells.size() - 2);
  }

  bool starts_data(const Cells& cells) const {
    if (is_pandas_header(cells) && !is_pandas_header(names_)) return false;
    if (column_.empty())
      return std::all_of(std::ranges::find_if_not(cells, &std::string_view::empty), cells.end(),
                         is_number);
    const std::optional<std::size_t> index = wanted_column();
    if (!index) return false;
    const bool has_it = *index < cells.size() && is_number(cells[*index]);
    // Under a header, a row with any number in it is data, whatever the wanted cell holds.
    const bool is_under_header = is_named_ || (head_ && names_.size() > *index &&
                                               names_.size() >= cells.size() && names_.size() > 1);
    if (is_under_header) return has_it || std::ranges::any_of(cells, resembles_number);
    return has_it && (head_ || 2 * std::ranges::count_if(cells, is_number) >= std::ssize(cells));
  }

  void begin_data(const Cells& cells) {
    width_ = cells.size();
    if (head_ && !head_->is_comment && column_.empty()) check_header();
    if (!column_.empty()) {
      picked_ = {*wanted_column()};
      width_ = std::max(width_, picked_[0] + 1);
      return;
    }
    std::size_t first = std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
    margin_ = first;
    if (first == 0 && width_ > 1 && names_.size() == width_ && names_[0].empty()) first = 1;
    while (first < width_) picked_.push_back(first++);
  }

  /// Refuses a header that could be a row of data with a typo, which would be dropped silently.
  void check_header() const {
    if (names_.size() != width_ || is_pandas_header(names_)) return;
    const auto numbers = std::ranges::count_if(names_, resembles_number);
    if (2 * numbers > std::ssize(names_) || (numbers > 0 && resembles_number(names_[0])))
      reject("{}; if that line is a header, start it with #", doubt_about(*head_, names_));
  }

  static std::string doubt_about(const Line& line, const Cells& cells) {
    const auto odd = std::ranges::find_if_not(cells, is_number);
    return odd == cells.end() ? fmt::format("line {} is a comment", line.number)
                              : describe_cell(line, *odd, odd - cells.begin());
  }

  static std::string describe_cell(const Line& line, std::string_view cell, std::size_t index) {
    if (cell.empty())
      return fmt::format("line {}, column {} is empty; write nan for a missing value", line.number,
                         index + 1);
    const bool has_groups =
        cell.find(',') != std::string_view::npos && cell.find('.') != std::string_view::npos;
    return fmt::format(
        "line {}, column {} has '{}', which is no number{}{}", line.number, index + 1,
        cell.substr(0, 40), typography_in(cell),
        has_groups
            ? "; save it without thousands separators"
            : (resembles_number(cell) ? "" : "; `column=` or FILE:COLUMN reads one column alone"));
  }

  [[noreturn]] void refuse_column() const {
    if (is_named_) reject("it has no number under '{}'", column_);
    reject("it has no column '{}' with numbers{}", column_,
           suggestion(column_, {names_.begin(), names_.end()}));
  }

  void take_row(const Line& line, Cells cells) {
    if (!column_.empty() && cells.size() < width_) cells.resize(width_);
    if (cells.size() != width_ &&
        (column_.empty() || cells.size() > std::max(width_, names_.size()))) {
      reject(
          "line {} has {}, but the first row of numbers has {}{}", line.number,
          counted(std::ssize(cells), "cell"), width_,
          separator_ == ',' ? "; if its commas are decimal marks, add the first line sep=;" : "");
    }
    for (std::size_t k = 0; k < margin_; ++k) {
      if (!cells[k].empty()) reject("{}", describe_cell({{}, first_line_}, {}, k));
    }
    if (const std::string label = lowercase(cells[0]); label == "total" || label == "sum")
      reject("line {} is a total, and no row of data; delete it, or start it with #", line.number);
    for (const std::size_t k : picked_) {
      const std::optional<Number> number = parse_number(cells[k]);
      if (!number) reject("{}", describe_cell(line, cells[k], k));
      values_.push_back(number->value);
      is_complex_ = is_complex_ || number->is_complex;
      note_marks(line, cells[k], k);
    }
  }

  void note_marks(const Line& line, std::string_view cell, std::size_t index) {
    const auto place = [&] { return fmt::format("'{}' on line {}", cell, line.number); };
    if (!with_point_ && cell.find('.') != std::string_view::npos) with_point_ = place();
    if (cell.find(',') != std::string_view::npos) {
      if (!with_comma_) with_comma_ = place();
      commas_could_group_ = commas_could_group_ && could_be_grouped(cell);
    }
    // "1,05" is one number, though "1,5" could as well be two.
    const bool is_fraction = cell.size() > 1 && cell[0] == '0' &&
                             cell.find_first_not_of("0123456789") == std::string_view::npos;
    if (separator_ == ',' && width_ == 2 && index == 1 && is_fraction && !split_number_)
      split_number_ = line.number;
  }

  void check_marks() const {
    if (with_comma_ && with_point_) {
      reject(
          "{} has a comma and {} a point; save it with one kind of decimal mark, and without "
          "thousands separators",
          *with_comma_, *with_point_);
    }
    if (with_comma_ && commas_could_group_ && separator_ != ';') {
      reject(
          "the comma of {} could mark decimals or thousands; save it with semicolons between "
          "the cells, or without thousands separators",
          *with_comma_);
    }
    if (split_number_ && !with_point_ && names_.size() != 2) {
      reject(
          "line {} could be two cells, or one with a decimal comma; add the first line sep=; "
          "for the one, or a header of two names for the two",
          *split_number_);
    }
  }

  std::vector<double> real_parts() const {
    std::vector<double> reals(values_.size());
    std::ranges::transform(values_, reals.begin(), [](auto value) { return value.real(); });
    return reals;
  }

  char separator_;
  std::string column_;
  /// The header: the last line before the numbers, or the one that names the column.
  std::optional<Line> head_;
  Cells names_;
  bool is_named_ = false;

  /// The number of columns. It is 0 until the numbers start.
  std::size_t width_ = 0;
  /// The empty columns to the left of the numbers.
  std::size_t margin_ = 0;
  std::size_t first_line_ = 0;
  std::vector<std::size_t> picked_;
  std::vector<std::complex<double>> values_;
  bool is_complex_ = false;

  // The first cell with a decimal point, and the first with a decimal comma, for error messages.
  std::optional<std::string> with_point_;
  std::optional<std::string> with_comma_;
  std::optional<std::size_t> split_number_;
  bool commas_could_group_ = true;
};

}  // namespace

Table parse_table(std::string_view bytes, const std::string& column) {
  const std::string text = plain_text(bytes);
  const std::vector<Line> lines = lines_of(text);
  if (lines.empty()) reject("it is empty");
  TableReader reader(lines, column);
  for (const Line& line : lines) reader.take(line);
  return reader.finish();
}

}  // namespace pinion::io
