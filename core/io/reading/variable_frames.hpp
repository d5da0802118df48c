// Takes a sensor's frames from the first axis of a variable.
#pragma once

#include <functional>
#include <memory>

#include "core/io/reading/loading.hpp"

namespace pinion::io {

/// Frames that can be read in any order, by one thread at a time.
struct FrameSet {
  std::int64_t count = 0;
  std::function<Array(std::int64_t)> get;
};

/// Throws unless `shape` is that of the field's array with a first axis for time.
void expect_stack(const Shape& shape, const FieldType& type);

/// Fits loaded values to a sensor. A scalar sensor gets the brightness of a colour picture.
Array frame_for(Loaded loaded, const FieldType& type);

/// Whether a variable's first axis counts frames for this field.
bool is_stack_for(const Variable& variable, const FieldType& type);

/// Throws if the variable is neither a stack of frames for the field, nor one picture. With
/// `allows_one_frame`, any array of the field's shape counts as a picture.
FrameSet frames_in(std::shared_ptr<const Variable> variable, const FieldType& type,
                   bool allows_one_frame = false);

}  // namespace pinion::io
