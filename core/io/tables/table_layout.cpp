#include "core/io/tables/table_layout.hpp"

#include <algorithm>
#include <charconv>

#include "core/io/base/calendar.hpp"
#include "core/io/tables/table_header.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// pandas heads its column of row numbers with an empty cell, and numbers the others too.
bool is_pandas_header(const Cells& cells) {
  return cells.size() > 1 && cells[0].empty() && cells[1] == "0" &&
         cells.back() == std::to_string(cells.size() - 2);
}

std::size_t leading_empty_cells(const Cells& cells) {
  return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
}

/// Goes down the lines above the data, any of which may be a title, a header or a row of units.
class LayoutFinder {
 public:
  LayoutFinder(const TableText& table, std::string column)
      : table_(table), lines_(table.lines()), column_(std::move(column)) {
    std::size_t index = 0;
    const auto [end, error] =
        std::from_chars(column_.data(), column_.data() + column_.size(), index);
    if (error == std::errc{} && *end == '\0') column_number_ = index;
  }

  TableLayout find() {
    for (; at_ < lines_.size(); ++at_) {
      const Line& line = lines_[at_];
      const Cells cells = table_.cells_of(line);
      if (cells.empty() || line.kind == Line::empty_cells) continue;
      if (line.kind == Line::filled && starts_data(cells)) {
        if (column_.empty()) return whole_layout(cells);
        return naming_.empty() ? numbered_layout(cells) : named_layout();
      }
      take_header(line, cells);
    }
    refuse_without_data();
  }

 private:
  void take_header(const Line& line, const Cells& cells) {
    const bool names_it = !column_.empty() && has_name(table_, line, column_);
    if (names_it) naming_.push_back(&line);
    const bool is_like_data =
        cells.size() <= names_.size() && std::ranges::any_of(cells, is_number);
    if (is_like_data && !column_.empty() && !names_it) return;
    head_ = &line;
    names_ = cells;
  }

  Cells next_row() const {
    const auto next = std::ranges::find(lines_.begin() + static_cast<std::ptrdiff_t>(at_) + 1,
                                        lines_.end(), Line::filled, &Line::kind);
    return next != lines_.end() ? table_.cells_of(*next) : Cells{};
  }

  /// Whether a line is a row of data with values missing: it has text only where the next row has.
  /// A row of units has text above numbers, or else a dash for each quantity without a unit.
  bool is_incomplete_row(const Cells& cells) const {
    const Cells next = next_row();
    const bool has_only_dashes = cells.size() > 1 && std::ranges::all_of(cells, [](auto cell) {
                                   return cell.find_first_not_of('-') == std::string_view::npos;
                                 });
    if (cells.size() > next.size() || has_only_dashes) return false;
    bool lacks_a_number = false;
    for (std::size_t k = 0; k < next.size(); ++k) {
      const std::string_view cell = k < cells.size() ? cells[k] : "";
      if (!is_number(next[k]) || is_number(cell)) continue;
      if (!marks_no_data(cell) && !(cell.empty() && !naming_.empty())) return false;
      lacks_a_number = true;
    }
    return lacks_a_number;
  }

  bool starts_data(const Cells& cells) const {
    const bool is_under_header =
        head_ != nullptr && head_->kind == Line::filled && names_.size() == cells.size();
    if (is_pandas_header(cells) && !is_pandas_header(names_) && !is_under_header) return false;
    if (column_.empty()) {
      const std::size_t first = has_unnamed_labels(cells) ? 1 : leading_empty_cells(cells);
      return std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(first), cells.end(),
                         [](auto cell) { return is_number(cell); }) ||
             is_incomplete_row(cells);
    }
    // Under a header, a row with any number in it is data, whatever the wanted cell holds.
    const auto is_row = [&] {
      return std::ranges::any_of(cells, resembles_number) || is_incomplete_row(cells);
    };
    if (!naming_.empty()) return !has_name(table_, lines_[at_], column_) && is_row();
    if (!column_number_) return false;
    const std::size_t index = *column_number_;
    // A cell that equals the column's number is no name under a header, or after a date or a time.
    const bool is_data = index < cells.size() &&
                         (is_under_header || resembles_number(cells[0]) || is_clear_date(cells[0]));
    if (!is_data && has_name(table_, lines_[at_], column_)) return false;
    if (names_.size() > index && names_.size() >= cells.size() && names_.size() > 1)
      return is_row();
    if (index >= cells.size() || !is_number(cells[index])) return is_incomplete_row(cells);
    return head_ != nullptr || 2 * std::ranges::count_if(cells, is_number) >= std::ssize(cells) ||
           std::ranges::equal(cells, next_row(), {}, is_number, is_number);
  }

  /// Whether the first cell is a row's label that the header gives no name, as pandas and R do.
  bool has_unnamed_labels(const Cells& cells) const {
    if (head_ == nullptr || cells.size() < 2 || cells[0].empty()) return false;
    if (names_.size() == cells.size() && names_[0].empty()) return true;
    return !names_after_labels(table_, *head_, lines_[at_]).empty();
  }

  TableLayout whole_layout(const Cells& cells) const {
    TableLayout layout{at_, cells.size(), leading_empty_cells(cells)};
    if (head_ != nullptr) {
      if (head_->kind != Line::comment) check_header(cells.size());
      layout.names = names_after_labels(table_, *head_, lines_[at_]);
      if (layout.names.empty() && names_.size() == cells.size()) layout.names = names_;
    }
    for (std::size_t k = has_unnamed_labels(cells) ? 1 : layout.margin; k < cells.size(); ++k)
      layout.picked.push_back(k);
    return layout;
  }

  TableLayout numbered_layout(const Cells& cells) const {
    const std::size_t index = column_number_.value_or(0);
    TableLayout layout{at_, std::max(cells.size(), index + 1), 0, {index}};
    const bool may_end_in_empty_cells = table_.separator() != ' ';
    if (names_.size() == layout.width || (may_end_in_empty_cells && names_.size() > layout.width)) {
      layout.names = names_;
      layout.width = names_.size();
    }
    return layout;
  }

  /// A title or a comment may have the name in it too, so each such line is tried as the header.
  TableLayout named_layout() const {
    const HeaderAligner aligner(table_, at_);
    std::optional<TableLayout> found;
    for (const Line::Kind kind : {Line::filled, Line::comment}) {
      for (const Line* line : naming_) {
        const Cells names = line->kind == kind ? aligner.names_in(*line) : Cells{};
        for (const std::size_t index : find_name(names, column_)) {
          if (found && found->picked[0] != index) {
            reject(
                "'{}' is the name of column {} on line {}, and of column {} on line {}; pick "
                "one by its number, counted from 0",
                column_, found->picked[0], found->header->number, index, line->number);
          }
          found = {at_, names.size(), 0, {index}, names, line};
        }
      }
      if (found) return *found;
    }
    // However its header is cut, a name that comes first belongs to the first column, unless the
    // row starts with a label or a number that a decimal comma has cut in two.
    const Cells names = table_.cells_of(*naming_.back());
    const Cells row = table_.cells_of(lines_[at_]);
    const bool has_text_second = row.size() > 1 && is_number(row[0]) && !row[1].empty() &&
                                 !resembles_number(row[1]) && !marks_no_data(row[1]);
    if ((names.size() > row.size() || has_text_second) &&
        find_name(names, column_) == std::vector<std::size_t>{0})
      return {at_, std::max(names.size(), row.size()), 0, {0}, {}, naming_.back()};
    if (names.size() == row.size()) {
      reject(
          "the header on line {} does not line up with line {}, so it is not clear which column is "
          "'{}'; give each column one name, in quotes if need be, or pick the column by its "
          "number, counted from 0",
          naming_.back()->number, lines_[at_].number, column_);
    }
    reject(
        "the header on line {} has {}, but line {} has {}, so it is not clear which column is "
        "'{}'; {}give each column one name, in quotes if need be, or pick the column by its "
        "number, counted from 0",
        naming_.back()->number, counted(std::ssize(names), "name"), lines_[at_].number,
        counted(std::ssize(row), "cell"), column_,
        table_.separator() == ',' && names.size() < row.size()
            ? "if its commas are decimal marks, add the first line sep=; and otherwise "
            : "");
  }

  /// Refuses a header that could be a row of data with a typo, which would be dropped silently.
  void check_header(std::size_t width) const {
    if (names_.size() != width || is_pandas_header(names_)) return;
    const auto numbers = std::ranges::count_if(names_, resembles_number);
    if (2 * numbers > std::ssize(names_) || (numbers > 0 && resembles_number(names_[0])))
      reject("{}; if that line is a header, start it with #", doubt_about_header());
  }

  std::string doubt_about_header() const {
    const auto odd = std::ranges::find_if_not(names_, is_number);
    return odd == names_.end() ? fmt::format("line {} is a comment", head_->number)
                               : describe_cell(*head_, *odd, odd - names_.begin());
  }

  [[noreturn]] void refuse_without_data() const {
    if (column_.empty())
      reject("it has no row of numbers{}", names_.empty() ? "" : "; " + doubt_about_header());
    if (!naming_.empty()) reject("it has no number under '{}'", column_);
    reject("it has no column '{}' with numbers{}", column_,
           suggestion(column_, {names_.begin(), names_.end()}));
  }

  const TableText& table_;
  const std::vector<Line>& lines_;
  std::string column_;
  std::optional<std::size_t> column_number_;
  /// The index of the line that is being examined.
  std::size_t at_ = 0;
  /// The last line so far that could be a header, and its cells.
  const Line* head_ = nullptr;
  Cells names_;
  /// The lines so far that have the wanted column's name in them.
  std::vector<const Line*> naming_;
};

}  // namespace

TableLayout find_layout(const TableText& table, const std::string& column) {
  return LayoutFinder(table, column).find();
}

}  // namespace pinion::io
