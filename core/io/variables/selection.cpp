#include "core/io/variables/selection.hpp"

#include <algorithm>
#include <charconv>

#include "core/io/tables/cells.hpp"
#include "core/io/variables/coordinate_search.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::io {
namespace {

[[noreturn]] void refuse_item(std::string_view item) {
  reject("'{}' is no position, range or coordinate, such as 3, 10:20:2, ... or lat=10:20{}", item,
         typography_in(item));
}

/// Returns nothing for an empty text.
std::optional<std::int64_t> position_in(std::string_view text, std::string_view item) {
  if (text.empty()) return std::nullopt;
  std::int64_t position = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), position);
  if (error != std::errc{} || end != text.end()) refuse_item(item);
  // This is beyond the end of any axis, and keeps sums and products within range.
  constexpr std::int64_t far = std::int64_t{1} << 60;
  return std::clamp(position, -far, far);
}

/// Reads a position or a range as NumPy does.
Slice slice_by_position(std::string_view item, std::size_t axis, std::int64_t length) {
  const Cells parts = split_cells(item, ':');
  if (item.empty() || parts.size() > 3) refuse_item(item);
  const auto part = [&](std::size_t k) {
    return position_in(k < parts.size() ? parts[k] : "", item);
  };
  if (parts.size() == 1) {
    if (!part(0)) refuse_item(item);
    const std::int64_t position = *part(0);
    if (position < -length || position >= length)
      reject("the position {} is outside axis {}, which has the length {}", item, axis, length);
    return {.first = position < 0 ? position + length : position, .is_dropped = true};
  }
  const std::int64_t step = part(2).value_or(1);
  if (step == 0) reject("the range {} has the step 0", item);
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + length;
  const auto end = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + length : *given, low, high) : otherwise;
  };
  const std::int64_t first = end(part(0), step > 0 ? low : high);
  const std::int64_t distance = end(part(1), step > 0 ? high : low) - first;
  const std::int64_t count = ceil_div(step > 0 ? distance : -distance, std::abs(step));
  if (count < 1)
    reject("the range {} takes nothing from axis {}, which has the length {}", item, axis, length);
  return {first, count > 1 ? step : 1, count};
}

}  // namespace

std::optional<SelectedPart> split_selection(const std::string& part) {
  const std::size_t open = part.rfind('[');
  if (open == std::string::npos || !part.ends_with(']')) return std::nullopt;
  return SelectedPart{part.substr(0, open), part.substr(open + 1, part.size() - open - 2)};
}

std::vector<Slice> slices_of(std::string_view selection, const Variable& variable) {
  const Shape shape = variable.shape();
  std::vector<Slice> slices;
  std::vector<std::size_t> unnamed;
  for (const std::int64_t length : shape) {
    unnamed.push_back(slices.size());
    slices.push_back({.count = length});
  }
  Cells items = split_cells(selection, ',');
  if (items.size() > 1 && items.back().empty()) items.pop_back();
  Cells positions;
  for (const std::string_view item : items) {
    const std::size_t equals = item.find_first_of("=~");
    if (equals == std::string_view::npos) {
      positions.push_back(item);
      continue;
    }
    const auto [axis, coordinate] =
        find_coordinate(variable, std::string(trimmed(item.substr(0, equals))));
    if (std::erase(unnamed, axis) == 0) reject("axis {} is picked twice, by {}", axis, item);
    const std::string_view wanted = trimmed(item.substr(equals + 1));
    slices[axis] = item[equals] == '~' ? slice_by_nearest(coordinate, wanted)
                                       : slice_by_coordinate(coordinate, wanted);
  }

  // Positions apply, in order, to the axes that no coordinate has picked from.
  const std::int64_t ellipses = std::ranges::count(positions, "...");
  const std::int64_t spare = std::ssize(unnamed) - (std::ssize(positions) - ellipses);
  if (ellipses > 1) reject("a selection can have ... only once");
  if (spare < 0) reject("[{}] has too many axes for the shape {}", selection, to_string(shape));
  auto axis = unnamed.begin();
  for (const std::string_view item : positions) {
    if (item != "...") slices[*axis] = slice_by_position(item, *axis, shape[*axis]);
    axis += item == "..." ? spare : 1;
  }
  return slices;
}

}  // namespace pinion::io
