#include "opencl/generator/kernel_writer.hpp"

#include <algorithm>
#include <set>

#include "opencl/generator/launch_shape.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::opencl {
namespace {

using ir::NodeId;
using ir::Op;
using optimizer::Kernel;
using optimizer::ScheduleKind;
using optimizer::Target;

/// 32-bit indices are quicker on a GPU. The limit leaves room for the sums that borders need.
std::string index_type_for(const Kernel& kernel, const Target& target) {
  bool is_small = target.schedule_kind == ScheduleKind::gpu;
  for (NodeId id = 0; id < kernel.graph.size(); ++id) {
    const Shape shape = target.padded(kernel.graph[id].shape);
    const bool has_long_axis =
        std::ranges::any_of(shape, [](std::int64_t length) { return length > 1 << 27; });
    if (has_long_axis || element_count(shape) > std::int64_t{3} << 29) is_small = false;
  }
  return is_small ? "int" : "long";
}

}  // namespace

KernelWriter::KernelWriter(const Kernel& kernel, const Target& target)
    : kernel_(kernel),
      graph_(kernel.graph),
      domain_(kernel.domain),
      tile_(kernel.tile),
      target_(target),
      pipeline_(find_stages(kernel, target)),
      dialect_{target.precision, tile_.cells.empty() ? target.lanes(domain_) : tile_.cells.back()},
      addressing_(code_, dialect_, target, index_type_for(kernel, target)),
      expressions_(code_, dialect_, addressing_, kernel, pipeline_, target, buffers_) {}

std::string KernelWriter::write() {
  write_signature();
  declare_local_memory();
  locate_tile();
  expressions_.write_prologue();
  if (domain_.empty()) {
    for (NodeId output : kernel_.outputs)
      code_.line("{}[0] = {};", buffer_of(output), expressions_.uniform(output).text);
  } else {
    write_tile();
  }
  code_.close();
  return code_.text();
}

void KernelWriter::write_signature() {
  code_.line("// Over {}, in {}.", to_string(domain_), to_string(tile_));
  code_.line("{} {}(", kernel_keywords(group_size(kernel_)), entry_point(kernel_));
  for (NodeId input : kernel_.inputs) {
    buffers_.push_back(code_.fresh_name("in_" + expressions_.hint_for(input)));
    if (kernel_.by_value[graph_[input].as<ir::Input>().slot]) {
      code_.line("    const {} {},", dialect_.real(), buffers_.back());
    } else {
      code_.line("    global const {}* restrict {},", dialect_.real(), buffers_.back());
    }
  }
  for (NodeId output : kernel_.outputs) {
    buffers_.push_back(code_.fresh_name("out_" + expressions_.hint_for(output)));
    code_.line("    global {}* restrict {},", dialect_.real(), buffers_.back());
  }
  for (std::size_t k = 0; k < kernel_.local_rows.size(); ++k) {
    if (kernel_.local_rows[k]) addressing_.set_local_rows(buffers_[k], *kernel_.local_rows[k]);
  }
  code_.open("    const long time, const long first, const long last)");
}

void KernelWriter::locate_tile() {
  if (domain_.empty()) return code_.line("if (first >= last) return;");
  const std::string& index = addressing_.index_type();
  const Shape counts = optimizer::tile_counts(domain_, tile_.owned);
  code_.line("const uint group = get_group_id(0);");
  std::int64_t faster = 1;
  for (std::size_t axis = domain_.size(); axis-- > 0; faster *= counts[axis]) {
    const std::string number = faster == 1 ? "group" : fmt::format("group / {}", faster);
    if (axis == 0) {
      code_.line("const {0} begin0 = ({0})first + ({0})({1}) * {2};", index, number,
                 tile_.owned[0]);
    } else {
      code_.line("const {0} {1} = ({0})({2} % {3}) * {4};", index, begin(axis), number,
                 counts[axis], tile_.owned[axis]);
    }
    code_.line("const {0} {1} = min({2} + {3}, ({0}){4});", index, end(axis), begin(axis),
               tile_.owned[axis], axis == 0 ? "last" : fmt::to_string(domain_[axis]));
  }
  code_.line("if (begin0 >= end0) return;");
}

Site::Lanes KernelWriter::general_lanes() const {
  return pipeline_.wraps.back() && domain_.back() % dialect_.lanes != 0 ? Site::scattered
                                                                        : Site::aligned;
}

void KernelWriter::comment_on(std::size_t stage) {
  std::set<std::string> names;
  for (NodeId result : pipeline_.stages[stage].results) {
    if (!graph_.debug_info(result).name.empty())
      names.insert(to_identifier(graph_.debug_info(result).name));
  }
  code_.line("");
  code_.line("// Stage {} of {}: {}", stage + 1, pipeline_.stages.size(), fmt::join(names, ", "));
}

const std::string& KernelWriter::buffer_of(NodeId output) const {
  return buffers_[kernel_.inputs.size() +
                  (std::ranges::find(kernel_.outputs, output) - kernel_.outputs.begin())];
}

void KernelWriter::store_outputs(const optimizer::Stage& stage, const Site& site,
                                 const Terms& terms, const std::vector<std::string>& conditions) {
  ir::NodeIds stored = stage.results;
  std::erase_if(stored, [&](NodeId id) {
    return graph_[id].op == Op::reduce || std::ranges::count(kernel_.outputs, id) == 0;
  });
  if (stored.empty()) return;
  if (!conditions.empty()) code_.open(fmt::format("if ({})", fmt::join(conditions, " && ")));
  for (NodeId id : stored)
    addressing_.write(buffer_of(id), domain_, site, expressions_.as_vector(terms.at(id)));
  if (!conditions.empty()) code_.close();
}

std::map<NodeId, std::string> KernelWriter::declare_accumulators(const std::string& hint) {
  std::map<NodeId, std::string> accumulators;
  for (NodeId id : kernel_.outputs) {
    if (graph_[id].op != Op::reduce) continue;
    accumulators[id] =
        code_.variable(dialect_.vector(), hint, dialect_.literal(ir::identity_of(combiner_of(id))));
  }
  return accumulators;
}

void KernelWriter::accumulate(NodeId reduction, const std::string& accumulator, Term value,
                              const Site& site) {
  const Op combiner = combiner_of(reduction);
  const Condition in_row =
      addressing_.within(ir::identity_indices(domain_).back(), site, {0, domain_.back() - 1});
  value = expressions_.choose(in_row, value, {dialect_.literal(ir::identity_of(combiner))});
  // Always a new constant: the same text means another value once the accumulator has changed.
  const Term before{code_.variable("const " + dialect_.vector(), "sum", accumulator), true};
  code_.line("{} = {};", accumulator, expressions_.apply(combiner, {before, value}).text);
}

Term KernelWriter::combine_lanes(Op combiner, const std::string& vector) {
  std::vector<Term> terms;
  for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane)
    terms.push_back({dialect_.lane(vector, lane)});
  for (std::size_t half = terms.size() / 2; half > 0; half /= 2) {
    for (std::size_t k = 0; k < half; ++k)
      terms[k] = expressions_.apply(combiner, {terms[k], terms[k + half]});
  }
  return terms[0];
}

void KernelWriter::store_partial(NodeId reduction, const std::string& value) {
  const ir::Node& node = graph_[reduction];
  const Shape counts = optimizer::tile_counts(domain_, tile_.owned);
  const std::int64_t per_layer = element_count(counts) / counts[0];
  // A kept axis has tiles one cell long, and each of its positions has a padded row of results.
  const std::int64_t stride = node.as<ir::Reduce>().kept_axes > 0 && node.shape.size() > 1
                                  ? target_.padded(node.shape).back()
                                  : per_layer;
  code_.line("{}[begin0 / {} * {} + group % {}] = {};", buffer_of(reduction), tile_.owned[0],
             stride, per_layer, value);
}

}  // namespace pinion::opencl
