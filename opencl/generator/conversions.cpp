#include "opencl/generator/conversions.hpp"

#include <fmt/format.h>

#include "optimizer/kernel/region.hpp"

namespace pinion::opencl {
namespace {

/// The bodies of the functions for one kind. `{n}` is the count of lanes as a type's name has it.
struct Conversion {
  NumberFormat::Kind kind;
  /// From `x` to a code. In f16 and bf16, `x` is a float.
  std::string_view to_code;
  /// The number that `code` stands for, as an expression.
  std::string_view to_number;
};

// A sum with 2²³ or 2⁵² rounds to a whole number, and leaves it in the last bits.
constexpr auto conversions = std::to_array<Conversion>({
    {NumberFormat::f16,
     "ushort{n} code;\n  vstore_half{n}_rte(x, 0, (private half*)&code);\n  return code;",
     "vload_half{n}(0, (private const half*)&code)"},
    {NumberFormat::bf16,
     "const uint{n} bits = as_uint{n}(x);\n"
     "  return convert_ushort{n}(x != x ? (uint{n})0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> "
     "16);",
     "as_float{n}(convert_uint{n}(code) << 16)"},
    {NumberFormat::u16,
     "return convert_ushort{n}(as_{mask}((x > 0 ? (x < 65535 ? x : 65535) : 0) + {whole}));",
     "code"},
    {NumberFormat::u8,
     "return convert_uchar{n}(as_{mask}((x > 0 ? (x < 255 ? x : 255) : 0) + {whole}));", "code"},
});

/// Gives a float that rounds to 16 bits as the double `wide` does, by rounding it to odd.
constexpr std::string_view narrowing =
    "const ulong{n} all = as_ulong{n}(wide), dropped = (1 << 29) - 1;\n"
    "  const float{n} x = convert_float{n}(as_double{n}((all | ((all & dropped) + dropped)) & "
    "~dropped));\n  ";

constexpr std::string_view checking =
    "const {vector} whole = rint(x);\n  return (whole >= 0) & (whole <= {largest}) ? fabs(whole) : "
    "whole * INFINITY;";

std::string function_for(std::string_view purpose, NumberFormat::Kind kind,
                         const Dialect& dialect) {
  return fmt::format("{}_{}_{}(", purpose, name_of(kind), dialect.vector());
}

std::string scaled(const Scaling& scaling, const Dialect& dialect, std::string value) {
  if (scaling.offset != 0) value = fmt::format("({} - {})", value, dialect.literal(scaling.offset));
  return scaling.scale == 1 ? value : fmt::format("{} * {}", value, dialect.literal(scaling.scale));
}

std::string unscaled(const Scaling& scaling, const Dialect& dialect, std::string number) {
  if (scaling.inverse_rest != 0) {
    number = fmt::format("fma({0}, {1}, {0} * {2})", number,
                         dialect.pack({dialect.literal(scaling.inverse)}),
                         dialect.literal(scaling.inverse_rest));
  } else if (scaling.inverse != 1) {
    number = fmt::format("({} * {})", number, dialect.literal(scaling.inverse));
  }
  return scaling.offset == 0 ? number
                             : fmt::format("({} + {})", number, dialect.literal(scaling.offset));
}

std::string define(const Conversion& conversion, const Dialect& dialect,
                   const std::string& kernels) {
  const NumberFormat format{conversion.kind};
  const bool is_double = dialect.precision == Precision::f64;
  std::string text;
  const auto add = [&](std::string_view purpose, const std::string& result,
                       const std::string& parameter, const std::string& body) {
    const std::string name = function_for(purpose, format.kind, dialect);
    if (kernels.find(name) == std::string::npos) return;
    text += fmt::format(
        "\nstatic inline {} {}{}) {{\n  {}\n}}\n", result, name, parameter,
        fmt::format(fmt::runtime(body), fmt::arg("n", dialect.widened("")),
                    fmt::arg("mask", dialect.mask()), fmt::arg("vector", dialect.vector()),
                    fmt::arg("whole", is_double ? "0x1p52" : "0x1p23f"),
                    fmt::arg("largest", dialect.literal(range_of(format).second))));
  };
  const std::string codes = dialect.of(format).vector();
  const bool narrows = is_double && !format.saturates();
  add("encode", codes, dialect.vector() + (narrows ? " wide" : " x"),
      fmt::format("{}{}", narrows ? narrowing : "", conversion.to_code));
  add("decode", dialect.vector(), codes + " code",
      fmt::format("return convert_{{vector}}({});", conversion.to_number));
  add("check", dialect.vector(), dialect.vector() + " x", std::string(checking));
  return text;
}

}  // namespace

std::string encoded(const NumberFormat& format, const Dialect& dialect, const std::string& value) {
  if (!format.is_narrow()) return value;
  return function_for("encode", format.kind, dialect) +
         scaled({format, dialect.precision}, dialect, value) + ")";
}

std::string decoded(const NumberFormat& format, const Dialect& dialect,
                    const std::string& element) {
  if (!format.is_narrow()) return element;
  return unscaled({format, dialect.precision}, dialect,
                  function_for("decode", format.kind, dialect) + element + ")");
}

std::string rounded(const NumberFormat& format, const Dialect& dialect, const std::string& value) {
  if (!format.is_checked) return decoded(format, dialect, encoded(format, dialect, value));
  const Scaling scaling(format, dialect.precision);
  return unscaled(
      scaling, dialect,
      function_for("check", format.kind, dialect) + scaled(scaling, dialect, value) + ")");
}

std::string define_conversions(const optimizer::Target& target, const std::string& kernels) {
  std::string text;
  for (const Conversion& conversion : conversions) {
    if (kernels.find(fmt::format("_{}_", name_of(conversion.kind))) == std::string::npos) continue;
    for (Dialect dialect{target.precision, 1}; dialect.lanes <= optimizer::max_lanes;
         dialect.lanes *= 2)
      text += define(conversion, dialect, kernels);
  }
  return text;
}

}  // namespace pinion::opencl
