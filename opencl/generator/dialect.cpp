#include "opencl/generator/dialect.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace pinion::opencl {

std::string Dialect::literal(double value) const {
  std::string text;
  if (!std::isfinite(value)) {
    text = fmt::format("({}){}", real(), std::isnan(value) ? "NAN" : "INFINITY");
  } else {
    const bool is_single = precision == Precision::f32;
    text = is_single ? fmt::to_string(std::abs(static_cast<float>(value)))
                     : fmt::to_string(std::abs(value));
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    if (is_single) text += 'f';
  }
  return std::signbit(value) ? "(-" + text + ")" : text;
}

std::string Dialect::lane(const std::string& vector, std::int64_t lane) const {
  return lanes == 1 ? vector : fmt::format("{}.s{:x}", vector, lane);
}

std::string Dialect::pack(const std::vector<std::string>& values) const {
  return lanes == 1 ? values[0] : fmt::format("({})({})", vector(), fmt::join(values, ", "));
}

std::string Dialect::vector_at(const std::string& space, const std::string& pointer,
                               bool is_aligned) const {
  return fmt::format("*({} {}{}*)({})", space, is_aligned || lanes == 1 ? "" : "unaligned_",
                     vector(), pointer);
}

std::string multiply_add(const optimizer::Target& target, const std::string& a,
                         const std::string& b, const std::string& c) {
  return target.has_fma ? fmt::format("fma({}, {}, {})", a, b, c)
                        : fmt::format("({}) * ({}) + ({})", a, b, c);
}

std::string kernel_keywords(std::int64_t group_size) {
  // PoCL aborts if the binary of a kernel with a required size is fetched while another simulation
  // is running that kernel.
  if (group_size == 1) return "kernel void";
  return fmt::format("kernel __attribute__((reqd_work_group_size({}, 1, 1))) void", group_size);
}

}  // namespace pinion::opencl
