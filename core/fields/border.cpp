#include <algorithm>
#include <pinion/border.hpp>

#include "core/support/messages.hpp"

namespace pinion {

Border Border::named(std::string_view name) {
  const std::vector<std::string> names{"zero",  "clamp", "cyclic", "reflect",
                                       "valid", "full",  "mirror"};
  if (name == "periodic" || name == "wrap") return cyclic;
  if (name == "edge" || name == "nearest") return clamp;
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) reject("unknown border '{}'{}", name, suggestion(name, names));
  return static_cast<Kind>(found - names.begin());
}

Border Border::ends(const Border& low, const Border& high) {
  if (low.per_axis_ || high.per_axis_) reject("each end of an axis takes a single border");
  Border both = low;
  both.axes_[0].second = high.axes_[0].second;
  return both;
}

Border Border::axes(const std::vector<Border>& each) {
  Border all = zero;
  all.per_axis_ = true;
  all.axes_.clear();
  for (const Border& one : each) {
    if (one.per_axis_) reject("each axis takes one border, or a pair for its two ends");
    all.axes_.push_back(one.axes_[0]);
  }
  return all;
}

std::pair<Border::End, Border::End> Border::on_axis(std::size_t axis, std::size_t rank) const {
  return {rule_at(axis, rank, true).end, rule_at(axis, rank, false).end};
}

std::pair<Operand, Operand> Border::robin_factors(std::size_t axis, std::size_t rank,
                                                  bool is_low) const {
  const Rule& rule = rule_at(axis, rank, is_low);
  return {rule.a, rule.b};
}

const Border::Rule& Border::rule_at(std::size_t axis, std::size_t rank, bool is_low) const {
  const auto end_of = [&](std::size_t k) -> const Rule& {
    return is_low ? axes_[k].first : axes_[k].second;
  };
  if (!per_axis_) return end_of(0);
  if (axes_.size() == rank) return end_of(axis);
  // On one axis, a list of two can only mean its two ends.
  if (rank == 1 && axes_.size() == 2) return end_of(is_low ? 0 : 1);
  reject("got {} for a field with {}; give one for all, or one for each axis",
         counted(std::ssize(axes_), "border"),
         counted(static_cast<std::int64_t>(rank), "axis", "axes"));
}

}  // namespace pinion
