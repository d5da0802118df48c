#include "core/io/variables/column_major.hpp"

#include "core/io/base/npy.hpp"

namespace pinion::io {
namespace {

Shape backwards(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

class ColumnMajorVariable final : public Variable {
 public:
  ColumnMajorVariable(std::unique_ptr<Variable> stored, Origin origin)
      : stored_(std::move(stored)), origin_(origin) {}

  Shape shape() const override { return backwards(stored_->shape()); }
  Origin origin() const override { return origin_; }
  bool is_column_major() const override { return true; }

  Array read(const Box& box) const override {
    const Array values = stored_->read({backwards(box.first), backwards(box.counts)});
    return decode_npy_data({npy_type(values), true, box.counts}, as_text(values.bytes()));
  }

 private:
  std::unique_ptr<Variable> stored_;
  Origin origin_;
};

}  // namespace

std::unique_ptr<Variable> column_major(std::unique_ptr<Variable> stored, Origin origin) {
  return std::make_unique<ColumnMajorVariable>(std::move(stored), origin);
}

}  // namespace pinion::io
