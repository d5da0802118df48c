#include "core/io/tables/table.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>

#include "core/io/tables/table_checks.hpp"
#include "core/io/tables/table_header.hpp"
#include "core/io/tables/table_summaries.hpp"
#include "core/io/tables/time_column.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

/// Collects the decimal marks of a table's numbers, to refuse those that could be read in two ways.
class DecimalMarks {
 public:
  DecimalMarks(char separator, const TableLayout& layout)
      : separator_(separator),
        could_be_split_(separator == ',' && layout.width == 2 && layout.names.empty()) {}

  void note(const Line& line, std::string_view cell, std::size_t index) {
    const auto place = [&] { return fmt::format("'{}' on line {}", cell, line.number); };
    if (cell.find('.') != std::string_view::npos) {
      if (!with_point_) with_point_ = place();
      points_could_group_ = points_could_group_ && could_be_grouped(cell, '.');
    }
    if (cell.find(',') != std::string_view::npos) {
      if (!with_comma_) with_comma_ = place();
      commas_could_group_ = commas_could_group_ && could_be_grouped(cell, ',');
    }
    // "1,05" is one number, though "1,5" could as well be two.
    const bool is_fraction = cell.size() > 1 && cell[0] == '0' &&
                             cell.find_first_not_of("0123456789") == std::string_view::npos;
    if (could_be_split_ && index == 1 && is_fraction && !split_number_) split_number_ = line.number;
  }

  /// A decimal comma in a column that is not read shows that "1.234" has a thousands separator.
  void note_other_columns(const Line& line, const Cells& cells) {
    if (beside_ || !points_could_group_) return;
    const auto found = std::ranges::find_if(cells, [](std::string_view cell) {
      return cell.find(',') != std::string_view::npos && !could_be_grouped(cell, ',') &&
             is_number(cell);
    });
    if (found != cells.end()) beside_ = fmt::format("'{}' on line {}", *found, line.number);
  }

  void check() const {
    const auto& comma = with_comma_ || !points_could_group_ ? with_comma_ : beside_;
    if (comma && with_point_) {
      reject(
          "{} has a comma and {} a point; save it with one kind of decimal mark, and without "
          "thousands separators",
          *comma, *with_point_);
    }
    if (with_comma_ && commas_could_group_ && separator_ != ';') {
      reject(
          "the comma of {} could mark decimals or thousands; save it with semicolons between "
          "the cells, or without thousands separators",
          *with_comma_);
    }
    if (split_number_ && !with_point_) {
      reject(
          "line {} could be two cells, or one with a decimal comma; add the first line sep=; "
          "for the one, or a header of two names for the two",
          *split_number_);
    }
  }

 private:
  char separator_;
  bool could_be_split_;
  // The first cell with a decimal point, and the first with a decimal comma, for error messages.
  std::optional<std::string> with_point_;
  std::optional<std::string> with_comma_;
  /// The first cell with a decimal comma in any column.
  std::optional<std::string> beside_;
  std::optional<std::size_t> split_number_;
  bool points_could_group_ = true;
  bool commas_could_group_ = true;
};

/// Shortens a row in which a separator within a text cell has made several of it. It does nothing
/// if it is not clear which cells those are.
void rejoin_text(Cells& cells, std::size_t width) {
  const auto is_text = [&](std::size_t k) {
    return !cells[k].empty() && !is_number(cells[k]) && !marks_no_data(cells[k]);
  };
  std::vector<std::size_t> extra;
  for (std::size_t k = 1; k < cells.size(); ++k) {
    if (is_text(k - 1) && is_text(k)) extra.push_back(k);
  }
  const std::size_t excess = cells.size() - width;
  if (extra.size() < excess || (extra.size() > excess && extra.back() - extra[0] >= extra.size()))
    return;
  for (std::size_t k = excess; k-- > 0;)
    cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(extra[k]));
}

class RowReader {
 public:
  RowReader(const TableText& table, const TableLayout& layout, bool picks_column)
      : table_(table), layout_(layout), picks_column_(picks_column) {}

  /// `visit` also gets each row, with a cell for each column.
  Array read(const std::function<void(const Line&, const Cells&)>& visit = {}) {
    for (const Line& line : std::span(table_.lines()).subspan(layout_.first_row)) {
      if (line.kind != Line::filled) continue;
      const Cells cells = fitted_cells(line);
      take_row(line, cells);
      if (visit) visit(line, cells);
    }
    marks_.check();
    const std::int64_t columns = std::ssize(layout_.picked);
    const Shape shape{std::ssize(values_) / columns, columns};
    if (is_complex_) return Array::from_complex(shape, values_);
    std::vector<double> reals(values_.size());
    std::ranges::transform(values_, reals.begin(), [](auto value) { return value.real(); });
    return {shape, std::move(reals)};
  }

  const TableNotes& notes() const { return notes_; }

 private:
  /// Returns a row's cells, one for each column.
  Cells fitted_cells(const Line& line) {
    Cells cells = table_.cells_of(line);
    const std::size_t count = cells.size();
    const std::size_t width = layout_.width;
    if (picks_column_) {
      if (count > width) rejoin_text(cells, width);
      // Where spaces are the separator, an empty cell leaves no trace, and later cells move left.
      const bool could_have_moved = table_.separator() == ' ' && count < widest_number_;
      if (count < width && !could_have_moved) cells.resize(width);
    }
    if (cells.size() == width) return cells;
    const bool is_named = picks_column_ && !layout_.names.empty();
    reject("line {} has {}, but {} has {}{}", line.number,
           counted(static_cast<std::int64_t>(count), "cell"),
           is_named ? "the header" : "the first row of numbers", width,
           count < width ? "; write nan for a missing value"
           : table_.separator() == ','
               ? "; if its commas are decimal marks, add the first line sep=;"
               : "");
  }

  /// Returns the most cells that a row has up to its last number, if that is not the picked one.
  std::size_t find_widest_number() const {
    std::size_t widest = 0;
    if (!picks_column_ || table_.separator() != ' ') return widest;
    for (const Line& line : std::span(table_.lines()).subspan(layout_.first_row)) {
      Cells cells = line.kind == Line::filled ? table_.cells_of(line) : Cells{};
      if (cells.size() > layout_.width) rejoin_text(cells, layout_.width);
      while (!cells.empty() && !is_number(cells.back())) cells.pop_back();
      if (cells.size() > layout_.picked[0] + 1) widest = std::max(widest, cells.size());
    }
    return widest;
  }

  void take_row(const Line& line, const Cells& cells) {
    for (std::size_t k = 0; k < layout_.margin; ++k) {
      if (!cells[k].empty()) reject("{}", describe_cell(table_.lines()[layout_.first_row], {}, k));
    }
    for (const std::size_t k : layout_.picked) {
      const std::optional<Number> number = parse_number(cells[k]);
      if (!number) reject("{}", describe_cell(line, cells[k], k, picks_column_));
      // A marker such as -3.4028235e38 is often written with fewer digits in one place.
      const bool is_no_data = std::ranges::any_of(notes_.no_data, [&](double marker) {
        return number->value == marker ||
               (std::abs(marker) > 1e15 && std::abs(number->value / marker - 1.0) < 1e-5);
      });
      values_.push_back(is_no_data ? std::nan("") : number->value);
      is_complex_ = is_complex_ || number->is_complex;
      marks_.note(line, cells[k], k);
    }
    if (picks_column_) marks_.note_other_columns(line, cells);
  }

  const TableText& table_;
  const TableLayout& layout_;
  bool picks_column_;
  TableNotes notes_ = read_notes(table_, layout_);
  std::size_t widest_number_ = find_widest_number();
  DecimalMarks marks_{table_.separator(), layout_};
  std::vector<std::complex<double>> values_;
  bool is_complex_ = false;
};

}  // namespace

Table parse_table(std::string_view bytes, const std::string& column) {
  const std::string text = plain_text(bytes);
  const TableText lines(text);
  const TableLayout layout = find_layout(lines, column);
  check_first_rows(lines, layout);
  check_for_summaries(lines, layout);
  RowReader reader(lines, layout, !column.empty());
  Table table{reader.read(), {}, describe_missing_row(lines, layout)};
  if (!table.missing_row.empty() && layout.picked.size() == 1) reject("{}", table.missing_row);
  for (const std::size_t k : layout.picked) {
    if (!layout.names.empty()) table.names.emplace_back(layout.names[k]);
  }
  const auto& [no_data, rows, columns] = reader.notes();
  const Shape& shape = table.values.shape();
  if (column.empty() && rows && columns &&
      (*rows != static_cast<double>(shape[0]) || *columns != static_cast<double>(shape[1]))) {
    reject("its nrows and ncols are {} and {}, but it has {} of {}", *rows, *columns,
           counted(shape[0], "row"), counted(shape[1], "number"));
  }
  return table;
}

bool has_column(std::string_view bytes, const std::string& name) {
  const std::string text = plain_text(bytes);
  const TableText lines(text);
  return std::ranges::any_of(lines.lines(), [&](const Line& line) {
    return line.text.find('[') != std::string_view::npos && has_name(lines, line, name);
  });
}

std::optional<TimedTable> parse_timed_table(std::string_view bytes, const std::string& column,
                                            const std::string& clock) {
  const std::string text = plain_text(bytes);
  const TableText lines(text);
  const std::optional<TableLayout> dated = column.empty() ? find_dated_layout(lines) : std::nullopt;
  TableLayout layout = dated ? *dated : find_layout(lines, column);
  const std::optional<TimeColumn> time = find_time_column(lines, layout, clock);
  if (!time || time->index + std::max<std::size_t>(time->date_cells, 1) > layout.width)
    return std::nullopt;
  check_first_rows(lines, layout);
  check_for_summaries(lines, layout);
  std::erase(layout.picked, time->index);
  if (column.empty() && time->follows_steps) std::erase(layout.picked, 0);
  if (layout.picked.empty()) return std::nullopt;

  TimedTable table{{}, {}, time->name, time->units, time->date_cells > 0};
  const Calendar calendar("proleptic_gregorian");
  std::optional<Date> start;
  DecimalMarks marks(lines.separator(), layout);
  const auto take_time = [&](const Line& line, const Cells& cells) {
    if (time->has_durations) return table.times.push_back(time->duration_in(line, cells));
    if (table.has_dates) {
      const Date date = time->date_in(line, cells);
      if (!start) start = date;
      table.times.push_back(static_cast<double>(calendar.seconds_between(*start, date)));
      return;
    }
    const std::optional<double> number = real_in(cells, time->index);
    if (!number) reject("{}", describe_cell(line, cells[time->index], time->index, true));
    marks.note(line, cells[time->index], time->index);
    marks.note_other_columns(line, cells);
    table.times.push_back(*number);
  };
  table.values = RowReader(lines, layout, !column.empty()).read(take_time);
  marks.check();
  if (start) table.units = "seconds since " + calendar.text_of(*start, 0);
  return table;
}

}  // namespace pinion::io
