// Tests how arrays are cut into boxes, against their elements in C order.
#include <numeric>

#include "core/fields/byte_source.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {

TEST_CASE("contiguous parts and runs of bytes have an array's elements in order") {
  for (const Shape& shape : {Shape{7}, Shape{3, 1, 5}, Shape{2, 3, 4, 2}}) {
    Numbers numbers(element_count(shape));
    std::iota(numbers.begin(), numbers.end(), 0);
    const Array whole(shape, numbers);
    for (std::int64_t most = 1; most <= std::ssize(numbers); ++most) {
      Numbers in_order;
      Array rebuilt = Array::zeros(shape, Precision::f64);
      for (const Box& box : contiguous_parts(Box::whole(shape), most)) {
        const Array part = values_in(box, whole);
        CHECK(std::ssize(part) <= most);
        std::ranges::copy(part.to_vector(), std::back_inserter(in_order));
        copy_into(rebuilt, box.first, part);
      }
      CHECK(in_order == numbers);
      CHECK(rebuilt == whole);
    }
    const ByteSource source(shape, 8, [&](const Box& box) { return values_in(box, whole); });
    std::vector<std::byte> buffer;
    for (std::int64_t first = 0; first < source.size(); first += 5) {
      for (std::int64_t count = 1; first + count <= source.size(); count += 13)
        CHECK(std::ranges::equal(source.part(first, count, buffer),
                                 whole.bytes().subspan(first, count)));
    }
  }
}

}  // namespace pinion::testing
