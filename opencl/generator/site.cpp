#include "opencl/generator/site.hpp"

#include <algorithm>

namespace pinion::opencl {
namespace {

using ir::Edge;
using ir::Index;

/// The position for an `i` that is past one end of an axis of length `n`.
std::string past_end(Edge edge, bool is_low, bool is_near, const std::string& i, std::int64_t n) {
  if (edge == Edge::cyclic) {
    if (is_near) return plus(i, is_low ? n : -n);
    return fmt::format("({0} % {1} + {1}) % {1}", i, n);
  }
  if (edge == Edge::reflect) {
    if (is_near) return fmt::format("{} - {}", is_low ? -1 : 2 * n - 1, i);
    return fmt::format("min(({0} % {1} + {1}) % {1}, ({2} - {0} % {1}) % {1})", i, 2 * n,
                       4 * n - 1);
  }
  if (edge == Edge::mirror && n > 1)
    return fmt::format("min(({0} % {1} + {1}) % {1}, ({2} - {0} % {1}) % {1})", i, 2 * n - 2,
                       4 * n - 4);
  return fmt::to_string(is_low ? 0 : n - 1);
}

Shape view_of(const ir::Indices& indices) {
  Shape view;
  for (const Index& index : indices) view.push_back(index.extent);
  return view;
}

bool is_simple(const std::string& expression) { return expression.find(' ') == std::string::npos; }

}  // namespace

std::string Addressing::name(const std::string& hint, const std::string& expression) {
  return is_simple(expression) ? expression : code_.let(index_type_, hint, expression);
}

Dialect Addressing::dialect_of(const std::string& buffer) const {
  return formats_.contains(buffer) ? dialect_.of(formats_.at(buffer)) : dialect_;
}

/// NVIDIA's assembler before CUDA 13.4 can miscompile a 32-bit min that is joined with a max
/// against the literal 0 (VIMNMX.RELU, on Hopper). It cannot know that this expression is 0.
std::string Addressing::clamping_zero() {
  return index_type_ == "int" ? name("zero", "(int)(first >> 62)") : "0";
}

Position Addressing::resolve(const Position& raw, const Index& index) {
  const std::int64_t n = index.extent;
  const auto [low, high] = raw.range;
  if (low == high)
    return {fmt::to_string(index.resolve(low)), {index.resolve(low), index.resolve(low)}};
  if (low >= 0 && high < n) return raw;
  const std::string i = name("i", raw.text);
  if (low >= 0 && high >= 2 * n && index.high == Edge::cyclic)
    return {name("i", fmt::format("{} % {}", i, n)), {0, n - 1}};
  std::string choice;
  if (low < 0) {
    const bool clamps = index.low == Edge::any || index.low == Edge::clamp;
    const std::string zero = clamps ? clamping_zero() : "0";
    choice += fmt::format("{} < {} ? {} : ", i, zero,
                          clamps ? zero : past_end(index.low, true, low >= -n, i, n));
  }
  if (high >= n)
    choice +=
        fmt::format("{} >= {} ? {} : ", i, n, past_end(index.high, false, high < 2 * n, i, n));
  return {name("i", choice + i), {0, n - 1}};
}

Position Addressing::bring_inside(const Position& raw, std::int64_t extent, bool wraps) {
  const Edge edge = wraps ? Edge::cyclic : Edge::clamp;
  const Position inside = resolve(raw, {.extent = extent, .low = edge, .high = edge});
  return {name("i", inside.text), inside.range};
}

Position Addressing::lane_position(const Site& site, std::int64_t lane) {
  const Position& first = site.axes[site.lane_axis];
  const Position moved{plus(first.text, lane), {first.range.low + lane, first.range.high + lane}};
  return site.lanes == Site::scattered ? bring_inside(moved, site.row_length, true) : moved;
}

Position Addressing::raw(const Index& index, const Site& site, std::int64_t lane) {
  Position sum{"", {index.offset, index.offset}};
  std::int64_t offset = index.offset;
  for (std::size_t axis = 0; axis < index.scales.size(); ++axis) {
    const std::int64_t scale = index.scales[axis];
    if (scale == 0) continue;
    const bool has_lanes = axis == site.lane_axis;
    const Position term = has_lanes ? lane_position(site, lane) : site.axes[axis];
    // Keeping the lane in the constant lets neighbouring lanes share their loads.
    const bool is_displaced = has_lanes && site.lanes != Site::scattered;
    const std::string& base = is_displaced ? site.axes[axis].text : term.text;
    if (is_displaced) offset += scale * lane;
    sum.text +=
        (sum.text.empty() ? "" : " + ") + (scale == 1 ? base : fmt::format("{} * {}", scale, base));
    sum.range.low += scale * (scale > 0 ? term.range.low : term.range.high);
    sum.range.high += scale * (scale > 0 ? term.range.high : term.range.low);
  }
  if (index.divisor == 1) return {plus(sum.text, offset), sum.range};
  // C's division rounds toward zero, so the dividend is first made positive.
  const ir::Interval range{floor_div(sum.range.low, index.divisor),
                           floor_div(sum.range.high, index.divisor)};
  const std::int64_t lowest = std::min<std::int64_t>(range.low, 0);
  const std::string dividend = name("i", plus(sum.text, offset - lowest * index.divisor));
  return {plus(fmt::format("{} / {}", dividend, index.divisor), lowest), range};
}

bool Addressing::varies_by_lane(const Index& index, const Site& site) const {
  return dialect_.lanes > 1 && site.lane_axis < index.scales.size() &&
         index.scales[site.lane_axis] != 0;
}

Condition Addressing::within(const Index& index, const Site& site, const ir::Interval& wanted) {
  const auto test = [&](std::int64_t lane) -> std::string {
    const auto [text, range] = raw(index, site, lane);
    if (range.high < wanted.low || range.low > wanted.high) return "0";
    if (range.low >= wanted.low && range.high <= wanted.high) return "1";
    if (wanted.low == wanted.high) return fmt::format("({} == {})", text, wanted.low);
    if (range.low >= wanted.low) return fmt::format("({} <= {})", text, wanted.high);
    if (range.high <= wanted.high) return fmt::format("({} >= {})", text, wanted.low);
    return fmt::format("({0} >= {1} && {0} <= {2})", text, wanted.low, wanted.high);
  };
  if (!varies_by_lane(index, site)) return {test(0)};
  std::vector<std::string> tests;
  for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane) tests.push_back(test(lane));
  if (std::ranges::count(tests, tests[0]) == dialect_.lanes) return {tests[0]};
  return mask_of(tests, "edge");
}

Condition Addressing::mask_of(const std::vector<std::string>& tests, const std::string& hint) {
  if (dialect_.lanes == 1) return {tests[0], true};
  return {code_.let(dialect_.mask(), hint,
                    fmt::format("-({})({})", dialect_.mask(), fmt::join(tests, ", "))),
          true};
}

/// A tile reads past the cells that it needs, and discards what it gets there, so such reads are
/// clamped to the end of the local range.
std::string Addressing::local_position(const Shape& shape, std::size_t axis,
                                       const optimizer::AxisRange& local,
                                       const std::string& position) {
  const std::int64_t period = optimizer::period_of(shape, axis);
  std::string place = name("i", plus(name("i", position), -local.first));
  if (local.end() > period) place = fmt::format("{0} < 0 ? {0} + {1} : {0}", place, period);
  return name("held",
              fmt::format("({0})min((u{0})({1}), (u{0}){2})", index_type_, place,
                          optimizer::is_last_axis(shape, axis) ? local.count : local.count - 1));
}

std::string Addressing::offset(const std::string& buffer, Shape shape, Shape view,
                               std::vector<std::string> positions) {
  if (shape.empty()) return "0";
  const optimizer::LocalRanges& local = local_ranges_[buffer];
  for (std::size_t axis = 0; axis < local.size(); ++axis) {
    if (local[axis]) positions[axis] = local_position(shape, axis, *local[axis], positions[axis]);
  }
  // A buffer that lacks columns is never viewed as another shape.
  if (local[1]) view = shape = optimizer::local_shape(shape, {std::nullopt, local[1]});
  const std::int64_t pitch = target_.padded(shape).back();
  std::vector<std::string> terms;
  std::int64_t stride = 1;
  for (std::size_t axis = view.size(); axis-- > 1;) {
    stride *= view[axis];
    if (stride == shape.back()) stride = pitch;
    // The suffix keeps a product of two literals from overflowing.
    terms.push_back(fmt::format("{} * {}{}", name("i", positions[axis - 1]), stride,
                                index_type_ == "long" ? "L" : ""));
  }
  if (terms.empty()) return positions.back();
  return fmt::format("{} + {}",
                     name("row", fmt::to_string(fmt::join(terms.rbegin(), terms.rend(), " + "))),
                     positions.back());
}

std::vector<std::string> Addressing::positions(const ir::Indices& indices, const Site& site,
                                               std::int64_t lane) {
  std::vector<std::string> all;
  for (const Index& index : indices) all.push_back(resolve(raw(index, site, lane), index).text);
  return all;
}

std::string Addressing::offset(const std::string& buffer, const Shape& shape,
                               const ir::Indices& indices, const Site& site, std::int64_t lane) {
  return offset(buffer, shape, view_of(indices), positions(indices, site, lane));
}

std::string Addressing::clamp_real(const std::string& position, std::int64_t extent) {
  // The last position may round up as a real, so it is the limit twice.
  return name("i", fmt::format("min(({0})fmin(fmax({1}, {2}), {3}), ({0}){4})", index_type_,
                               position, dialect_.literal(0),
                               dialect_.literal(static_cast<double>(extent - 1)), extent - 1));
}

std::string Addressing::clamp_integer(const std::string& position, std::int64_t extent) {
  return name("i",
              fmt::format("({})clamp((long)({}), 0L, {}L)", index_type_, position, extent - 1));
}

std::string Addressing::element(const std::string& buffer, const Shape& shape,
                                const std::vector<std::string>& positions) {
  return fmt::format("{}[{}]", buffer, offset(buffer, shape, shape, positions));
}

bool Addressing::runs_along_row(const ir::Indices& indices, const Site& site) const {
  const auto varying = std::ranges::count_if(
      indices, [&](const Index& index) { return varies_by_lane(index, site); });
  return site.lanes != Site::scattered && varying == 1 && indices.back().divisor == 1 &&
         indices.back().scales[site.lane_axis] == 1;
}

std::optional<std::string> Addressing::read_whole(const std::string& buffer, const Shape& shape,
                                                  const ir::Indices& indices, const Site& site) {
  const Index& along = indices.back();
  const bool is_aligned = site.lanes == Site::aligned && along.follows(site.lane_axis) &&
                          along.offset % dialect_.lanes == 0 &&
                          (along.extent == shape.back() || along.extent % dialect_.lanes == 0) &&
                          target_.lanes(shape) >= dialect_.lanes;
  // Unused lanes may read a row's padding.
  const bool is_own_row = is_aligned && along.offset == 0 &&
                          (along.extent >= site.row_length || along.high == Edge::any);
  const bool is_inside = raw(along, site, 0).range.low >= 0 &&
                         raw(along, site, dialect_.lanes - 1).range.high < along.extent;
  if (!is_own_row &&
      !(is_inside && (is_aligned || target_.schedule_kind == optimizer::ScheduleKind::cpu)))
    return std::nullopt;
  // Past the end of a shorter row, any vector will do.
  ir::Indices of_vector = indices;
  if (is_own_row)
    of_vector.back().extent = round_up(along.extent, dialect_.lanes) - dialect_.lanes + 1;
  const std::string pointer = fmt::format(
      "{} + {}", buffer, offset(buffer, shape, view_of(indices), positions(of_vector, site, 0)));
  return dialect_of(buffer).vector_at(
      "global const", pointer, is_aligned && target_.schedule_kind == optimizer::ScheduleKind::gpu);
}

std::optional<std::string> Addressing::read_from_vectors(const std::string& buffer,
                                                         const Shape& shape,
                                                         const ir::Indices& indices,
                                                         const Site& site) {
  const Index& along = indices.back();
  const std::int64_t lanes = dialect_.lanes;
  const Edge crossed = along.offset < 0 ? along.low : along.high;
  const bool wraps = crossed == Edge::cyclic;
  const bool keeps_lanes = wraps ? along.extent % lanes == 0 : crossed == Edge::any;
  if (!keeps_lanes || site.lanes != Site::aligned || !along.follows(site.lane_axis) ||
      along.extent != shape.back() || along.extent != site.row_length ||
      target_.lanes(shape) < lanes)
    return std::nullopt;
  std::vector<std::string> cells;
  for (std::int64_t lane = along.offset; lane < along.offset + lanes; ++lane) {
    ir::Indices of_vector = indices;
    of_vector.back() = {along.scales, floor_div(lane, lanes) * lanes,
                        wraps ? along.extent : round_up(along.extent, lanes) - lanes + 1, crossed,
                        crossed};
    const std::string pointer = fmt::format(
        "{} + {}", buffer, offset(buffer, shape, view_of(indices), positions(of_vector, site, 0)));
    cells.push_back(
        dialect_.lane(code_.let(dialect_of(buffer).vector(), "near",
                                dialect_of(buffer).vector_at("global const", pointer, true)),
                      floor_mod(lane, lanes)));
  }
  return dialect_of(buffer).pack(cells);
}

std::string Addressing::read(const std::string& buffer, const Shape& shape,
                             const ir::Indices& indices, const Site& site, bool reads_far) {
  const auto element = [&](std::int64_t lane) {
    return fmt::format("{}[{}]", buffer, offset(buffer, shape, indices, site, lane));
  };
  if (std::ranges::none_of(indices,
                           [&](const Index& index) { return varies_by_lane(index, site); }))
    return element(0);

  // A short shift along the row finds most of its lanes in the vector at the site itself.
  std::string own;
  const std::int64_t shift = indices.back().offset;
  if (runs_along_row(indices, site)) {
    if (const auto whole = read_whole(buffer, shape, indices, site)) return *whole;
    if (reads_far) {
      if (const auto joined = read_from_vectors(buffer, shape, indices, site)) return *joined;
    }
    const bool ends_with_vector =
        indices.back().extent == site.row_length && site.row_length % dialect_.lanes == 0;
    if (site.lanes == Site::aligned && indices.back().follows(site.lane_axis) &&
        std::abs(shift) < dialect_.lanes &&
        (ends_with_vector || indices.back().high == Edge::any)) {
      ir::Indices unshifted = indices;
      unshifted.back().offset = 0;
      if (const auto whole = read_whole(buffer, shape, unshifted, site))
        own = code_.let(dialect_of(buffer).vector(), "here", *whole);
    }
  }
  std::vector<std::string> lanes;
  for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane) {
    const bool is_own = !own.empty() && lane + shift >= 0 && lane + shift < dialect_.lanes;
    lanes.push_back(is_own ? dialect_.lane(own, lane + shift)
                           : code_.let(dialect_of(buffer).scalar(), "cell", element(lane)));
  }
  return dialect_of(buffer).pack(lanes);
}

bool Addressing::meets_rule(const Index& index, const Site& site) {
  const ir::Interval first = raw(index, site, 0).range;
  const ir::Interval last = raw(index, site, dialect_.lanes - 1).range;
  return (index.low != Edge::any && std::min(first.low, last.low) < 0) ||
         (index.high != Edge::any && std::max(first.high, last.high) >= index.extent);
}

std::string Addressing::read_part(const std::string& buffer, const Shape& shape,
                                  const ir::Indices& indices, Site site, bool reads_far) {
  ir::Indices in_part = indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index& index = indices[axis];
    if (index.extent == shape[axis]) continue;
    if (!meets_rule(index, site)) {
      in_part[axis] = {index.scales, index.offset, shape[axis],
                       Edge::any,    Edge::any,    index.divisor};
    } else if (varies_by_lane(index, site)) {
      return read_part_by_lane(buffer, shape, indices, site);
    } else {
      // The position that the rule gives becomes a further axis of the site.
      site.axes.push_back(resolve(raw(index, site, 0), index));
      in_part[axis] = Index::along(site.axes.size() - 1, site.axes.size(), shape[axis]);
    }
  }
  return read(buffer, shape, in_part, site, reads_far);
}

std::string Addressing::read_part_by_lane(const std::string& buffer, const Shape& shape,
                                          const ir::Indices& indices, const Site& site) {
  std::vector<std::string> lanes;
  for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane) {
    std::vector<std::string> cell;
    for (const Index& index : indices) {
      const Position in_field = resolve(raw(index, site, lane), index);
      cell.push_back(bring_inside(in_field, shape[cell.size()], false).text);
    }
    lanes.push_back(code_.let(dialect_of(buffer).scalar(), "cell", element(buffer, shape, cell)));
  }
  return dialect_of(buffer).pack(lanes);
}

std::string Addressing::pointer(const std::string& buffer, const Shape& shape, const Site& site) {
  std::vector<std::string> positions;
  positions.reserve(site.axes.size());
  for (const Position& position : site.axes) positions.push_back(position.text);
  return fmt::format("{} + {}", buffer, offset(buffer, shape, shape, positions));
}

void Addressing::write(const std::string& buffer, const Shape& shape, const Site& site,
                       const std::string& value) {
  const bool is_aligned = target_.schedule_kind == optimizer::ScheduleKind::gpu;
  code_.line("{} = {};",
             dialect_of(buffer).vector_at("global", pointer(buffer, shape, site), is_aligned),
             value);
}

}  // namespace pinion::opencl
