// The choice of a field's storage format. rounding.cpp carries it out.
#include <boost/algorithm/string/split.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <pinion/storage.hpp>

#include "core/circuit/building.hpp"
#include "core/circuit/storage_words.hpp"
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

/// Returns the node of which this one is a reshape or a broadcast, or else the node itself. The
/// users of such a view may read its source directly.
ir::NodeId source_of_view(const ir::Graph& graph, ir::NodeId id) {
  const ir::Node& node = graph[id];
  if (!node.gathers()) return id;
  const Shape& source = graph[node.operands[0]].shape;
  const bool is_view = node.is_reshape() || (common_shape(source, node.shape) == node.shape &&
                                             node.indices() == ir::stretching(source, node.shape));
  return is_view && !source.empty() ? source_of_view(graph, node.operands[0]) : id;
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
    if (node.op != ir::Op::input && node.varies())
      reject(
          "only a whole state, a sensor or a constant field has a storage format, but this field "
          "is computed at each step");
    if (node.op != ir::Op::input && node.is_uniform())
      reject("a constant without axes takes no memory, so it has no storage format");
    chosen.push_back(storage_for(format, field.type(), chosen.size()));
  }
  for (std::size_t k = 0; k < planes.size(); ++k) {
    const auto* input = std::get_if<ir::Input>(&data_->graph[planes[k]].payload);
    (input != nullptr ? data_->slots[input->slot].storage
                      : data_->stored_constants[source_of_view(data_->graph, planes[k])]) =
        chosen[k];
  }
}

void Circuit::set_storage(const std::string& name, const StorageFormat& format) {
  if (data_->declaration_named.contains(name)) return set_storage(find(name), format);
  if (const auto label = data_->labels.find(name); label != data_->labels.end())
    return set_storage(detail::Access::field(data_, label->second.info.type, label->second.planes),
                       format);
  std::vector<std::string> names;
  for (const auto& named : data_->declaration_named) names.push_back(named.first);
  for (const auto& label : data_->labels) names.push_back(label.first);
  reject("there is no field called '{}'{}", name, suggestion(name, names));
}

}  // namespace pinion
