#pragma once

#include <vector>

#include "core/fields/box.hpp"

namespace pinion::ir {

/// The elements of a node, in C order.
using Numbers = std::vector<double>;

/// The numbers of a table. Those of a large file may stay there, and be read a box at a time.
class TableValues {
 public:
  TableValues() = default;
  explicit TableValues(Numbers numbers) : numbers_(std::move(numbers)) {}
  /// `read` must be safe to call from any thread.
  TableValues(Shape shape, BoxReader read) : shape_(std::move(shape)), read_(std::move(read)) {}

  std::int64_t size() const { return read_ ? element_count(shape_) : std::ssize(numbers_); }
  /// Returns the numbers in a box of the table, which is taken to have this shape.
  Numbers in_box(const Shape& shape, const Box& box) const;
  Numbers all(const Shape& shape) const { return in_box(shape, Box::whole(shape)); }

  /// A plan that is sent to another process has only tables that are in memory.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(numbers_);
  }

 private:
  Numbers numbers_;
  Shape shape_;
  BoxReader read_;
};

}  // namespace pinion::ir
