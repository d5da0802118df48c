#include <algorithm>
#include <pinion/gpu_operator.hpp>

#include "core/circuit/building.hpp"
#include "core/operators/registry.hpp"

namespace pinion {

using namespace detail;

namespace {

std::string size_macros(std::string_view role, std::size_t number, const FieldType& type) {
  const Shape sides = joined(Shape(3 - type.shape.size(), 1), type.shape);
  std::string text;
  for (const auto& [name, value] : {std::pair("LAYERS", sides[0]),
                                    {"ROWS", sides[1]},
                                    {"COLUMNS", sides[2]},
                                    {"POINTS", type.points()},
                                    {"COMPONENTS", type.components()}})
    text += fmt::format("#define {}{}_{} {}\n", role, number, name, value);
  return text;
}

void check_sizes(const std::string& name, const GpuKernel& kernel) {
  const Shape& global = kernel.global_size;
  const Shape& local = kernel.local_size;
  if (global.size() > 3 || std::ranges::min(joined(global, local)) < 1) {
    reject("{}: work sizes need 1 to 3 numbers of 1 or more, but got {} and {}", name,
           to_string(global), to_string(local));
  }
  const auto divides = [](std::int64_t whole, std::int64_t part) { return whole % part == 0; };
  if (!local.empty() && !std::ranges::equal(global, local, divides)) {
    reject(
        "{}: the local size must divide the global size in each dimension, but they are {} and {}",
        name, to_string(local), to_string(global));
  }
}

Value::List one_or_many(const Value& value) {
  return value.list() != nullptr ? *value.list() : Value::List{value};
}

/// A work size for all variants, or a list with one for each.
Shape size_for(const Value& value, std::size_t variant, std::size_t variants) {
  if (value.is_none()) return {};
  const Value::List items = one_or_many(value);
  if (items.empty() || items[0].number() != nullptr) return to_shape(value);
  if (items.size() != variants)
    reject("gpu_operator: {} need as many work sizes, but got {}",
           counted(static_cast<std::int64_t>(variants), "kernel"), items.size());
  return size_for(items[variant], 0, 1);
}

Value from_model(const Registry::Call& call) {
  Circuit& circuit = call.context().circuit;
  const auto path = call.get<std::string>(0);
  const std::string source = call.context().read_text(path);
  const Value::List entries = one_or_many(call.get<Value>(1));
  std::vector<GpuKernel> variants;
  for (const Value& entry : entries) {
    variants.push_back({source, to_text(entry),
                        size_for(call.get<Value>(4), variants.size(), entries.size()),
                        size_for(call.get<Value>(5), variants.size(), entries.size()), path});
  }
  std::vector<Field> inputs;
  std::vector<FieldType> types;
  for (const Value& input : one_or_many(call.get<Value>(2)))
    inputs.push_back(to_field(input, circuit));
  for (const Value& like : one_or_many(call.get<Value>(3)))
    types.push_back(to_field(like, circuit).type());
  const std::vector<Field> outputs =
      GpuOperator(variants.empty() ? path : variants[0].entry, types, variants).apply(inputs);

  CircuitData& data = *Access::data(circuit);
  if (!data.model_kernel)
    data.model_kernel = fmt::format("{} uses {}", data.graph.current_debug_info().place, path);
  return outputs.size() == 1 ? Value(outputs[0])
                             : Value(Value::List(outputs.begin(), outputs.end()));
}

}  // namespace

GpuOperator::GpuOperator(std::string name, std::vector<FieldType> outputs,
                         std::vector<GpuKernel> variants)
    : name_(std::move(name)), outputs_(std::move(outputs)), variants_(std::move(variants)) {
  if (name_.empty()) reject("a GPU operator needs a name");
  if (outputs_.empty()) reject("the GPU operator '{}' needs at least one output", name_);
  if (variants_.empty()) reject("the GPU operator '{}' needs at least one kernel", name_);
  std::ranges::for_each(outputs_, check_type);
  const Shape& points = outputs_[0].shape;
  for (GpuKernel& kernel : variants_) {
    if (kernel.global_size.empty())
      kernel.global_size = points.empty() ? Shape{1} : Shape(points.rbegin(), points.rend());
    check_sizes(name_, kernel);
  }
}

std::vector<Field> GpuOperator::apply(const std::vector<Field>& inputs) const {
  ir::UserKernel kernel{.variants = variants_};
  std::vector<Field> dense_inputs;
  for (const Field& input : as_fields(name_, {inputs.begin(), inputs.end()})) {
    kernel.macros += size_macros("INPUT", dense_inputs.size(), input.type());
    dense_inputs.push_back(densely(input));
  }
  std::vector<FieldType> dense_outputs;
  for (const FieldType& type : outputs_) {
    kernel.macros += size_macros("OUTPUT", dense_outputs.size(), type);
    dense_outputs.push_back({dense_shape(type)});
  }
  std::vector<Field> results = call({name_, kernel, dense_outputs}, dense_inputs);
  for (std::size_t k = 0; k < results.size(); ++k) {
    FieldType plain = outputs_[k];
    if (plain.element == Element::color) plain.element = Element::real;
    results[k] = broadcast(rearranged(results[k], plain), outputs_[k]);
  }
  return results;
}

Field GpuOperator::apply_for_one(const std::vector<Field>& inputs) const {
  if (outputs_.size() > 1)
    reject("the GPU operator '{}' has {} outputs; get them with apply", name_, outputs_.size());
  return apply(inputs)[0];
}

void register_user_kernels(Registry& registry) {
  registry.begin_family("User kernels");
  registry.add(
      "gpu_operator",
      {"path", "kernel", "inputs", "outputs", {"global_size", Value{}}, {"local_size", Value{}}},
      "Runs a kernel of a `.cl` file, or the fastest of a list of them, under "
      "`--allow-user-kernels`. `outputs` has a field of each output's type. See [user "
      "kernels](../how-to/user-kernels.md).",
      from_model);
}

}  // namespace pinion
