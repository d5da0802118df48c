// The helpers with which operators make fields from nodes, and check their arguments.
#pragma once

#include <functional>
#include <pinion/border.hpp>
#include <pinion/operators.hpp>

#include "core/circuit/circuit_data.hpp"
#include "core/fields/planes.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::detail {

inline ir::Graph& graph_of(const Field& x) { return Access::data(x)->graph; }
inline const ir::NodeIds& planes_of(const Field& x) { return Access::planes(x); }
inline bool is_complex(const Field& x) { return x.type().element == Element::complex; }

inline Dtype dtype_of(const Field& x) { return Access::dtype(x); }
inline Field with_dtype(const Field& x, Dtype dtype) { return Access::with_dtype(x, dtype); }
/// Returns `result`, whose numbers are some of those of `x`, with the dtype of `x`.
inline Field typed_like(const Field& x, const Field& result) {
  return with_dtype(result, dtype_of(x));
}
inline bool is_whole(Dtype dtype) { return dtype.kind <= Dtype::integer; }
constexpr Dtype booleans{Dtype::boolean, true};
constexpr Dtype integers{Dtype::integer, true};
constexpr Dtype reals{Dtype::real, true};
/// Returns the dtype that holds the values of both.
Dtype promoted(Dtype a, Dtype b);

/// Returns a field in the circuit of `sibling`, whose plane k is `make(k)`.
Field make_field(const Field& sibling, const FieldType& type,
                 const std::function<ir::NodeId(std::size_t plane)>& make);
/// Returns the planes of the fields, one field after another.
ir::NodeIds all_planes(const std::vector<Field>& fields);
/// Returns fields like the given ones, with these planes.
std::vector<Field> with_planes(const std::vector<Field>& like, const ir::NodeIds& planes);
/// Returns the type that arithmetic gives a field. A colour field becomes a vector field.
FieldType arithmetic_type(const Field& x);
/// Returns a node of any type as a real scalar field.
Field field_of(const std::shared_ptr<CircuitData>& circuit, ir::NodeId node);
/// Returns a field of another type that has the planes of `x`.
Field retyped(const Field& x, const FieldType& type);
/// Applies a linear function of real fields to a real field, or to each part of a complex one.
Field on_parts(const Field& x, const std::function<Field(const Field&)>& function);
/// Returns `result` as a colour field if `x` is one and `result` has two axes, and else unchanged.
Field colored_like(const Field& x, const Field& result);

/// Returns the operand as a field of this circuit. A field of another circuit is refused.
Field as_field(const Operand& operand, const std::shared_ptr<CircuitData>& circuit);
/// Returns the operands as fields of one circuit. At least one must be a field already.
std::vector<Field> as_fields(std::string_view operation, const std::vector<Operand>& operands);
/// Computes a real field now. Returns nothing if it depends on a param, a state, the time or a
/// user's code, or if its nodes have more than `max_elements` elements in all.
std::optional<Array> known_values(const Field& x, std::int64_t max_elements = 1 << 24);

/// Returns the shape to which NumPy broadcasts two shapes, if it does.
std::optional<Shape> common_shape(const Shape& a, const Shape& b);
bool broadcasts_to(const FieldType& from, const FieldType& to);
/// Returns the type that all the fields broadcast to, and refuses them if there is none.
FieldType common_type(std::string_view operation, const std::vector<Field>& fields);
Field broadcast(const Field& x, const FieldType& type);
/// Broadcasts the grid of a field that has axes to `shape`. A 0-D field stays as it is.
Field stretched(const Field& x, const Shape& shape);
/// Applies a scalar operation to real operands, which are broadcast to one type.
Field pointwise(std::string_view operation, ir::Op op, const std::vector<Operand>& operands);

/// Returns `weight * x`, which is 0 for a weight of 0 even if `x` is NaN or infinite.
Field weighted(const Field& weight, const Field& x);

/// Returns the numbers of `x`, plane after plane, as a field of another type with as many.
Field rearranged(const Field& x, const FieldType& type);
/// Returns the numbers of `x` as one real scalar node whose rows are not padded.
Field densely(const Field& x);
/// Returns the shape that `densely` gives for a field of this type.
Shape dense_shape(const FieldType& type);

/// Adds a call and returns its results. The call's `inputs` are filled in from the fields.
std::vector<Field> call(ir::Call what, const std::vector<Field>& inputs);
/// Returns `plain`, for which the optimizer may substitute `other` if its method suits the device.
Field either(const Field& plain, const Field& other, const ir::Choice& choice);

/// Returns the edge rule for one end of a border. An end with a fixed value has `Edge::any`.
ir::Edge edge_of(const Border::End& end);
/// Returns the fixed value of an end of a border, and refuses one that does not suit `x`.
Field value_outside(const Field& x, const Border::End& end);
/// Whether the end gives a value or a slope at the face.
inline bool is_at_face(const Border::End& end) { return end.kind >= Border::dirichlet; }
/// Returns the value outside one end of an axis with such a rule. `inside` is the cell's mirror
/// image, `distance` how far the two are apart, and `along_face` reads an argument of the rule
/// there.
Field beyond_face(const Field& x, const Border& border, std::size_t axis, bool is_low,
                  const Field& inside, const Operand& distance,
                  const std::function<Field(const Field&)>& along_face);
/// Whether no end has a fixed value other than 0, or a rule at the face.
bool has_plain_ends(const Border& border, std::size_t rank);

/// Unless `holds`, throws an error that says that the operation needs `wanted`, and got `x`.
void expect(bool holds, std::string_view operation, std::string_view wanted, const Field& x);
void expect_real(std::string_view operation, const Field& x);
void expect_axes(std::string_view operation, const Field& x);
/// Refuses a list of numbers, called `what`, unless it has one for each axis of `x`.
void expect_each_axis(std::string_view operation, const Field& x, std::string_view what,
                      const Shape& numbers);
/// Refuses the borders that change a result's size.
void expect_same_size(std::string_view operation, const Field& x, const Border& border);

}  // namespace pinion::detail
