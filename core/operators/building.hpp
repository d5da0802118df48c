// What operators are written with.
#pragma once

#include <functional>
#include <pinion/border.hpp>
#include <pinion/operators.hpp>

#include "core/circuit_data.hpp"
#include "core/planes.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::detail {

inline ir::Graph& graph_of(const Field& x) { return Access::data(x)->graph; }
inline const ir::NodeIds& planes_of(const Field& x) { return Access::planes(x); }

inline bool is_complex(const Field& x) { return x.type().element == Element::complex; }

/// A field of the circuit of `sibling`, with each plane made from its number.
Field make_field(const Field& sibling, const FieldType& type,
                 const std::function<ir::NodeId(std::size_t plane)>& make);

/// The operand as a field of this circuit.
Field as_field(const Operand& operand, const std::shared_ptr<CircuitData>& circuit);
/// The operands as fields of one circuit. At least one must be a field already.
std::vector<Field> as_fields(std::string_view operation, const std::vector<Operand>& operands);

bool broadcasts_to(const FieldType& from, const FieldType& to);
/// The type that all the fields broadcast to.
FieldType common_type(std::string_view operation, const std::vector<Field>& fields);
/// One plane of `x` broadcast to `type`. A node without axes stays so.
ir::NodeId broadcast_plane(const Field& x, const FieldType& type, std::size_t plane);
Field broadcast(const Field& x, const FieldType& type);

/// A scalar operation on broadcast operands.
Field pointwise(std::string_view operation, ir::Op op, const std::vector<Operand>& operands);

/// Reads one plane of `x`, broadcast to `tensor`, for a reader of shape `reader`. `indices` covers
/// the field axes; it leaves out the reader's leading axis if the tensor is packed.
ir::NodeId read_plane(const Field& x, const Shape& tensor, std::size_t plane, ir::Indices indices,
                      const Shape& reader, const Border& border = Border::zero);

/// The field whose point p is the point `indices(p)` of `x`.
Field gather(const Field& x, const ir::Indices& indices, const Shape& shape,
             const Border& border = Border::zero);

/// The same planes, as a field of another type.
Field retyped(const Field& x, const FieldType& type);

/// The results of a call, whose `inputs` are filled in here.
std::vector<Field> call(ir::Call what, const std::vector<Field>& inputs);

/// Refuses a complex field.
void expect_real(std::string_view operation, const Field& x);
/// Refuses a field without axes.
void expect_axes(std::string_view operation, const Field& x);
/// Refuses the borders that change a result's size.
void expect_same_size(std::string_view operation, const Field& x, const Border& border);

}  // namespace pinion::detail
