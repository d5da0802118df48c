// The choice of a field's storage format. rounding.cpp carries it out.
#include <boost/algorithm/string/split.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <pinion/storage.hpp>

#include "core/circuit/building.hpp"
#include "core/circuit/storage.hpp"
#include "core/support/text.hpp"

namespace pinion {
namespace {

using detail::PlaneStorage;

/// Returns the place of a word among the choices.
std::size_t place_among(const std::vector<std::string>& choices, std::string_view word,
                        std::string_view what) {
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end())
    reject("'{}' is not {}; the choices are {}", word, what, fmt::join(choices, ", "));
  return found - choices.begin();
}

/// Returns the scale or the offset for one plane of a field.
double number_for(const Array& given, std::string_view what, const FieldType& type,
                  std::size_t plane) {
  if (given.is_complex()) reject("the {} must be real", what);
  if (given.shape().empty()) return given.scalar();
  if (given.shape() != type.tensor) {
    reject(
        "the {} is one number, or has one for each component, but its shape is {} and the field is "
        "a {}",
        what, to_string(given.shape()), to_string(type));
  }
  if (is_packed(type))
    reject("a field of more than {} components takes one {} for all", max_unrolled_components,
           what);
  return given[plane % given.size()];
}

PlaneStorage storage_for(const StorageFormat& format, const FieldType& type, std::size_t plane) {
  if (format.kind == StorageFormat::f32) return {.precision = Precision::f32};
  if (format.kind == StorageFormat::f64) return {.precision = Precision::f64};
  const double scale = number_for(format.scale, "scale", type, plane);
  const double offset = number_for(format.offset, "offset", type, plane);
  // Within these limits, f32 holds the offset, the scale, and the inverse with its rounding error.
  if (!(scale >= 1e-30 && scale <= 1e30))
    reject("the scale must be between 1e-30 and 1e30, but is {}", scale);
  if (!(std::abs(offset) <= 1e38))
    reject("the offset must be between -1e38 and 1e38, but is {}", offset);
  constexpr std::array kinds{NumberFormat::f16, NumberFormat::bf16, NumberFormat::u16,
                             NumberFormat::u8};
  const NumberFormat::Kind kind = kinds.at(format.kind - StorageFormat::f16);
  return {{.kind = kind, .scale = scale, .offset = offset},
          format.rounding == StorageFormat::stochastic};
}

/// Whether a node is a reshape or a broadcast of a grid. Its users may read that grid directly.
bool is_view(const ir::Graph& graph, const ir::Node& node) {
  if (!node.gathers()) return false;
  const Shape& source = graph[node.operands[0]].shape;
  return !source.empty() &&
         (node.is_reshape() || (common_shape(source, node.shape) == node.shape &&
                                node.indices() == ir::stretching(source, node.shape)));
}

ir::NodeId source_of_view(const ir::Graph& graph, ir::NodeId id) {
  while (is_view(graph, graph[id])) id = graph[id].operands[0];
  return id;
}

ir::NodeId with_distinct_source(ir::Graph& graph, ir::NodeId id) {
  const ir::Node node = graph[id];
  if (!is_view(graph, node)) return graph.distinct_copy(id);
  return graph.copy(graph, node, {with_distinct_source(graph, node.operands[0])});
}

}  // namespace

StorageFormat::Kind parse_storage_kind(std::string_view word) {
  return static_cast<StorageFormat::Kind>(
      place_among({"f32", "f64", "f16", "bf16", "u16", "u8"}, word, "a storage format"));
}

StorageFormat::Rounding parse_rounding(std::string_view word) {
  return static_cast<StorageFormat::Rounding>(
      place_among({"nearest", "stochastic"}, word, "a way of rounding"));
}

StorageFormat parse_storage_format(std::string_view text) {
  std::vector<std::string> parts;
  if (text.find('[') != std::string::npos)
    reject(
        "this takes one scale and one offset; for one for each component, call storage in the "
        "model");
  boost::split(parts, text, [](char letter) { return letter == ','; });
  StorageFormat format{parse_storage_kind(trimmed(parts[0]))};
  std::set<std::size_t> given;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const std::size_t equals = part.find('=');
    const std::string_view name = trimmed(part.substr(0, equals));
    const std::size_t option =
        place_among({"scale", "offset", "rounding"}, name, "an option of a storage format");
    if (!given.insert(option).second) reject("the {} is given twice", name);
    if (equals == std::string::npos) reject("the {0} needs a value, as in {0}=VALUE", name);
    const std::string_view value = trimmed(part.substr(equals + 1));
    if (name == "rounding") {
      format.rounding = parse_rounding(value);
    } else if (double number = 0; boost::conversion::try_lexical_convert(value, number)) {
      (name == "scale" ? format.scale : format.offset) = number;
    } else {
      reject("the {} must be a number, but is '{}'", name, value);
    }
  }
  return format;
}

void expect_no_declared_values(const Field& x) {
  const detail::CircuitData& circuit = *detail::Access::data(x);
  const ir::NodeId first = detail::planes_of(x)[0];
  if (circuit.graph[first].op != ir::Op::input) return;
  const FieldInfo& owner = circuit.owner_of(first).info;
  reject(
      "this field only has the values of the {0} '{1}', and no memory of its own; give the format "
      "to '{1}'",
      to_string(owner.role), owner.name);
}

Field distinct_constant(const Field& x) {
  ir::Graph& graph = detail::graph_of(x);
  const auto is_constant = [&](ir::NodeId id) {
    return !graph[id].varies() && !graph[id].is_uniform() && graph[id].op != ir::Op::input;
  };
  if (!std::ranges::all_of(detail::planes_of(x), is_constant)) return x;
  const Field distinct = detail::make_field(x, x.type(), [&](std::size_t plane) {
    return with_distinct_source(graph, detail::planes_of(x)[plane]);
  });
  return detail::Access::with_dtype(distinct, detail::Access::dtype(x));
}

bool is_read(const Field& x) {
  const detail::CircuitData& circuit = *detail::Access::data(x);
  const auto has_plane = [&](const ir::NodeIds& ids) {
    return std::ranges::find_first_of(ids, detail::planes_of(x)) != ids.end();
  };
  for (ir::NodeId id = 0; id < circuit.graph.size(); ++id) {
    const ir::Node& node = circuit.graph[id];
    // A copy belongs to another array, which only has the same formula.
    if (node.op != ir::Op::copy && !has_plane({id}) && has_plane(node.operands)) return true;
  }
  return std::ranges::any_of(circuit.declarations, [&](const detail::Declaration& one) {
    return has_plane(one.planes) || has_plane(one.initial) || has_plane(one.next);
  });
}

Field quantize(const Field& x, const StorageFormat& format) {
  if (format.rounding == StorageFormat::stochastic)
    reject("quantize rounds to the nearest value; only a stored field can be rounded at random");
  return detail::make_field(x, x.type(), [&](std::size_t plane) {
    return detail::graph_of(x).quantize(detail::planes_of(x)[plane],
                                        storage_for(format, x.type(), plane).format);
  });
}

void Circuit::set_storage(const Field& field, const StorageFormat& format) {
  if (data_->ensemble)
    reject("this circuit is an ensemble; choose its storage formats before making it one");
  const ir::NodeIds planes = detail::planes_of(detail::as_field(field, data_));
  std::vector<PlaneStorage> chosen;
  for (const ir::NodeId id : planes) {
    const ir::Node& node = data_->graph[id];
    if (node.op == ir::Op::input && data_->owner_of(id).info.role == FieldRole::param)
      reject("'{}' is a param, and only a state, a sensor or a constant field has a storage format",
             data_->owner_of(id).info.name);
    if (node.op == ir::Op::input && data_->owner_of(id).info.role == FieldRole::sensor &&
        format.rounding == StorageFormat::stochastic)
      reject("'{}' is a sensor, whose frames can only be rounded to the nearest value",
             data_->owner_of(id).info.name);
    if (node.op != ir::Op::input && node.varies())
      reject(
          "only a whole state, a sensor or a constant field has a storage format, but this field "
          "is computed at each step");
    if (node.op != ir::Op::input && node.is_uniform())
      reject("a constant without axes takes no memory, so it has no storage format");
    chosen.push_back(storage_for(format, field.type(), chosen.size()));
  }
  for (std::size_t k = 0; k < planes.size(); ++k) {
    if (const auto* input = std::get_if<ir::Input>(&data_->graph[planes[k]].payload)) {
      data_->slots[input->slot].storage = chosen[k];
      continue;
    }
    const ir::NodeId source = source_of_view(data_->graph, planes[k]);
    data_->graph.name(source, data_->graph.debug_info(planes[k]).name);
    data_->stored_constants[source] = chosen[k];
  }
}

void Circuit::set_storage(const std::string& name, const StorageFormat& format) {
  if (data_->declaration_named.contains(name)) return set_storage(find(name), format);
  if (const auto label = data_->labels.find(name); label != data_->labels.end()) {
    const Field field = detail::Access::field(data_, label->second.info.type, label->second.planes);
    expect_no_declared_values(field);
    return set_storage(field, format);
  }
  std::vector<std::string> names;
  for (const auto& named : data_->declaration_named) names.push_back(named.first);
  for (const auto& label : data_->labels) names.push_back(label.first);
  reject("there is no field called '{}'{}", name, suggestion(name, names));
}

}  // namespace pinion
