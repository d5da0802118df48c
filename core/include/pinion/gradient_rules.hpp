// Tells gradients how to pass through a part of a circuit. No value changes.
#pragma once

#include <functional>
#include <optional>
#include <pinion/control.hpp>

namespace pinion {

/// Returns `x`, through which no gradient passes.
Field stop_gradient(const Field& x);

/// Takes the gradient of a loss with respect to each of some values, and returns it with respect to
/// each of their inputs. An entry without a field is zero. It is called once, and the fields that
/// it makes have no meaning outside it.
using GradientRule = std::function<std::vector<std::optional<Field>>(const Fields& gradients)>;

/// Returns `values`. Their gradients pass to `inputs` by `rule`, and by no other way. This gives a
/// GPU or CPU operator a derivative, or replaces one that would be slow.
Fields with_gradient(const Fields& values, const Fields& inputs, const GradientRule& rule);

}  // namespace pinion
