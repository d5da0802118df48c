#include "core/fields/number_format.hpp"

#include <cmath>
#include <random>

#include "tests/support/helpers.hpp"

namespace pinion::testing {

TEST_CASE("each number of f16 and bf16 is the nearest one up to the ties on both sides") {
  for (const NumberFormat::Kind kind : {NumberFormat::f16, NumberFormat::bf16}) {
    const Codec codec({kind}, Precision::f64);
    const int fraction_bits = kind == NumberFormat::f16 ? 10 : 7;
    const int least_exponent = kind == NumberFormat::f16 ? -14 : -126;
    int wrong = 0;
    double value = 0;
    std::uint16_t code = 0;
    for (; std::isfinite(codec.decode(code)); ++code) {
      const double gap =
          std::ldexp(1, std::max(value == 0 ? least_exponent : std::ilogb(value), least_exponent) -
                            fraction_bits);
      const double tie = value + gap / 2;
      // A float has too few bits to tell a tie between subnormal numbers from its neighbours.
      const double nudge = std::max(tie * 0x1p-50, kind == NumberFormat::bf16 ? 0x1p-148 : 0);
      wrong += static_cast<int>(
          codec.decode(code) != value || codec.encode(-value) != (code | 0x8000) ||
          codec.encode(tie - nudge) != code || codec.encode(tie + nudge) != code + 1 ||
          codec.encode(tie) != code + code % 2);
      value += gap;
    }
    CHECK(wrong == 0);
    CHECK(code == (kind == NumberFormat::f16 ? 0x7c00 : 0x7f80));
    CHECK(std::isnan(codec.round(NAN)));
    CHECK(codec.round(-1e300) == -INFINITY);
  }
}

TEST_CASE("a scale of 255 or 65535 gives the quotients that a division gives") {
  for (const auto& [kind, largest] :
       {std::pair{NumberFormat::u8, 255}, std::pair{NumberFormat::u16, 65535}}) {
    const Codec codec({.kind = kind, .scale = static_cast<double>(largest)}, Precision::f32);
    int wrong = 0;
    for (int code = 0; code <= largest; ++code)
      wrong += static_cast<int>(codec.decode(code) !=
                                static_cast<float>(code) / static_cast<float>(largest));
    CHECK(wrong == 0);
  }
}

TEST_CASE("formats with ordinary scales and offsets are stable") {
  for (const unsigned seed : seeds(40)) {
    std::mt19937 random(seed);
    const auto magnitude = [&] {
      return std::pow(10, std::uniform_real_distribution(-3.0, 5.0)(random));
    };
    const NumberFormat format{.kind = static_cast<NumberFormat::Kind>(1 + seed % 4),
                              .scale = magnitude(),
                              .offset = seed % 5 == 0 ? 0 : magnitude() - 1};
    INFO(to_string(format));
    CHECK(error_of([&] {
            expect_stable(format, seed % 3 == 0 ? Precision::f64 : Precision::f32);
          }) == "no error");
  }
}

}  // namespace pinion::testing
