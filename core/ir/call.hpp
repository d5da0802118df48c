// Calls: work that is not an expression over indices, so that the optimizer cannot look inside.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <pinion/gpu_operator.hpp>
#include <pinion/view.hpp>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/index.hpp"

namespace pinion::ir {

struct Computation;

/// One application of a CPU operator.
struct HostFunction {
  /// The application's place among the circuit's CPU kernels.
  std::uint32_t number = 0;
  Encoding encoding = Encoding::automatic;

  bool operator==(const HostFunction&) const = default;
};

/// A GPU operator. Each operand is one dense node.
struct UserKernel {
  /// Definitions that go before each variant's source.
  std::string macros{};
  std::vector<GpuKernel> variants{};

  bool operator==(const UserKernel&) const = default;
};

/// Discrete Fourier transforms, unscaled and with e^(-2πi·jk/n).
struct Fourier {
  enum Kind : std::uint8_t {
    /// Transforms `batch` dense arrays, in which real and imaginary parts alternate.
    forward,
    /// Transforms a real plane into a layout that only `convolve` knows, with slightly longer rows.
    spectrum,
    /// The cyclic convolution of a real plane with a `spectrum`, in rows as long as the spectrum's.
    convolve,
  };

  Kind kind = forward;
  Shape lengths{};
  std::int64_t batch = 1;

  bool operator==(const Fourier&) const = default;
};

/// A node of shape (m, k) times a node of shape (k, ...).
struct MatrixProduct {
  bool operator==(const MatrixProduct&) const = default;
};

/// The median of a scalar field, or NaN if it has one.
struct Median {
  bool operator==(const Median&) const = default;
};

/// Adds each point of some fields into a cell of as many grids, in the order of the points. The
/// first input is a vector with each cell's position in whole numbers. Points outside are dropped.
struct Accumulate {
  /// Whether a cell takes only its last point, as in NumPy's assignment.
  bool keeps_last = false;

  bool operator==(const Accumulate&) const = default;
};

/// Correlates 2-D images with filters, and sums over their channels: plane (b, o) of the result is
/// the sum over c of image (b, c) with the filter `o * per_output + c * per_channel`.
struct FrameSum {
  std::int64_t batch = 1;
  std::int64_t per_output = 1;
  std::int64_t per_channel = 1;
  bool flips = false;
  /// For each axis, where tap j of point i reads: the scales are those of i and of j. Past an edge
  /// with no rule, the image is zero.
  Indices reads{};

  bool operator==(const FrameSum&) const = default;
};

/// Repeats a body, as a run repeats a step. The call's first operands are the initial values of
/// those that the loop carries, and its results are their final values.
struct Loop {
  /// Input slot k is operand k, and the time is the number of finished iterations. The roots are
  /// the next values of the carried slots.
  std::shared_ptr<const Computation> body{};
  /// The most iterations. Without it and `count_operand`, only `max-iterations` bounds the loop.
  std::optional<std::int64_t> count{};
  /// An operand without axes that gives the most iterations.
  std::optional<std::uint32_t> count_operand{};
  /// A carried slot without axes. The loop ends when it is 0.
  std::optional<std::uint32_t> condition{};
  /// The file and the line of the loop, if it has any.
  std::string place{};

  bool is_bounded() const { return count || count_operand; }
  bool operator==(const Loop&) const = default;
};

/// A loop whose iterations each take one row or plane of some arrays, and whose **lanes**, the
/// cells of such a row, need nothing from each other.
struct Sweep {
  /// A cell of an operand for each lane and iteration. The iteration is the reader's last axis.
  struct Access {
    std::uint32_t operand = 0;
    Indices indices{};

    bool operator==(const Access&) const = default;
  };

  /// One iteration of one lane, without axes. Its input slots are the carried numbers and then
  /// `reads`. Its roots are the next carried numbers and then the values of `writes`.
  std::shared_ptr<const Computation> body{};
  Shape lanes{};
  std::int64_t count = 0;
  /// Where each carried number starts from.
  std::vector<Access> initial{};
  std::vector<Access> reads{};
  /// The first results. Each is a copy of its operand, with these cells replaced.
  std::vector<Access> writes{};
  /// The carried numbers whose final values are the other results, in the shape of the lanes.
  std::vector<std::uint32_t> finals{};

  bool operator==(const Sweep&) const = default;
};

/// Gives its first operands unchanged, and says how gradients pass through them. The operands are
/// the values, a `copy` of each that stands for its cotangent, the inputs to which gradients pass,
/// and the cotangent of each input, computed from those copies. The optimizer removes the call.
struct GradientRule {
  std::uint32_t values = 0;
  std::uint32_t inputs = 0;

  bool operator==(const GradientRule&) const = default;
};

/// A pure function from whole fields to whole fields, as plain data. Its operands are the planes of
/// its inputs, in order.
struct Call {
  std::string name{};
  std::variant<HostFunction, UserKernel, Fourier, MatrixProduct, Median, Accumulate, FrameSum, Loop,
               Sweep, GradientRule>
      what{};
  std::vector<FieldType> outputs{};
  std::vector<FieldType> inputs{};

  const HostFunction* on_host() const { return std::get_if<HostFunction>(&what); }
  const UserKernel* user_kernel() const { return std::get_if<UserKernel>(&what); }
  const Loop* loop() const { return std::get_if<Loop>(&what); }
  const GradientRule* gradient_rule() const { return std::get_if<GradientRule>(&what); }
  /// Returns the body of a loop or a sweep, and null for any other call.
  const Computation* body() const;
  /// Whether the call is a user's code, which the interpreter cannot run.
  bool is_users() const { return on_host() != nullptr || user_kernel() != nullptr; }
  /// Returns the call itself if it is a user's code, or else such a call in its body, or null.
  const Call* find_users() const;
  /// Returns the shape of each plane of the outputs.
  std::vector<Shape> output_shapes() const;

  bool operator==(const Call&) const = default;
};

/// Whether n is a product of 2, 3, 5 and 7, for which Fourier transforms are quick.
bool is_smooth(std::int64_t n);

}  // namespace pinion::ir
