// What operators are written with.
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

/// A field of the circuit of `sibling`, with each plane made from its number.
Field make_field(const Field& sibling, const FieldType& type,
                 const std::function<ir::NodeId(std::size_t plane)>& make);
/// Returns a node of any type as a real scalar field.
Field field_of(const std::shared_ptr<CircuitData>& circuit, ir::NodeId node);
/// The same planes, as a field of another type.
Field retyped(const Field& x, const FieldType& type);
/// Applies a linear function of real fields to a real or complex one.
Field on_parts(const Field& x, const std::function<Field(const Field&)>& function);
/// `result`, as a colour field if `x` is one and it can be.
Field colored_like(const Field& x, const Field& result);

/// The operand as a field of this circuit.
Field as_field(const Operand& operand, const std::shared_ptr<CircuitData>& circuit);
/// The operands as fields of one circuit. At least one must be a field already.
std::vector<Field> as_fields(std::string_view operation, const std::vector<Operand>& operands);
/// The values of a real field that depends on no param, state, time or user's code, unless they
/// take more than so many elements to compute.
std::optional<Array> known_values(const Field& x, std::int64_t max_elements = 1 << 24);

bool broadcasts_to(const FieldType& from, const FieldType& to);
/// The type that all the fields broadcast to.
FieldType common_type(std::string_view operation, const std::vector<Field>& fields);
Field broadcast(const Field& x, const FieldType& type);
/// A scalar operation on real operands, which are broadcast.
Field pointwise(std::string_view operation, ir::Op op, const std::vector<Operand>& operands);

/// The same sequence of numbers, plane after plane, as another type with as many.
Field rearranged(const Field& x, const FieldType& type);
/// The same as one real scalar node without padding.
Field densely(const Field& x);
/// The shape of such a node for a field of this type.
Shape dense_shape(const FieldType& type);

/// The results of a call, whose `inputs` are filled in here.
std::vector<Field> call(ir::Call what, const std::vector<Field>& inputs);
/// `plain`, or the same values by another method if the optimizer finds that it suits.
Field either(const Field& plain, const Field& other, const ir::Choice& choice);

/// `any` for an end that has a fixed value.
ir::Edge edge_of(const Border::End& end);
/// That value. It must suit `x`.
Field value_outside(const Field& x, const Border::End& end);
/// Whether no end has a fixed value other than 0.
bool has_plain_ends(const Border& border, std::size_t rank);

/// Unless it holds, says that the operation needs `wanted`, and what it got.
void expect(bool holds, std::string_view operation, std::string_view wanted, const Field& x);
void expect_real(std::string_view operation, const Field& x);
void expect_axes(std::string_view operation, const Field& x);
/// Refuses a list of numbers, called `what`, unless it has one for each axis of `x`.
void expect_each_axis(std::string_view operation, const Field& x, std::string_view what,
                      const Shape& numbers);
/// Refuses the borders that change a result's size.
void expect_same_size(std::string_view operation, const Field& x, const Border& border);

}  // namespace pinion::detail
