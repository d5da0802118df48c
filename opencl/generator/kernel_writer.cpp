#include "opencl/generator/kernel_writer.hpp"

#include <algorithm>
#include <set>

#include "opencl/generator/launch_shape.hpp"
#include "optimizer/tiling/tiles.hpp"

namespace pinion::opencl {
namespace {

using ir::NodeId;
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

KernelWriter::KernelWriter(const Kernel& kernel, const Target& target, KernelForm form)
    : kernel_(kernel),
      graph_(kernel.graph),
      domain_(kernel.domain),
      tile_(kernel.tile),
      target_(target),
      pipeline_(find_stages(kernel, target)),
      dialect_{target.precision, tile_.cells.empty() ? target.lanes(domain_) : tile_.cells.back()},
      addressing_(code_, dialect_, target, index_type_for(kernel, target)),
      expressions_(code_, dialect_, addressing_, kernel, pipeline_, target, buffers_),
      is_wrapped_(form == KernelForm::launched && target.schedule_kind == ScheduleKind::cpu),
      form_(is_wrapped_ ? KernelForm::function : form) {}

KernelSource KernelWriter::write() {
  code_.line("// Over {}, in {}.", to_string(domain_), to_string(tile_));
  name_buffers();
  write_signature(form_);
  declare_local_memory();
  locate_tile();
  expressions_.write_prologue();
  if (domain_.empty()) {
    for (NodeId output : kernel_.outputs)
      code_.line("{}[0] = {};", buffer_of(output),
                 expressions_.to_store(output, expressions_.uniform(output)));
  } else {
    write_tile();
  }
  code_.close();
  if (is_wrapped_) write_wrapper();
  return {code_.text(), local_reals_};
}

std::string KernelWriter::own_function_name() const {
  return is_wrapped_ ? "body_of_" + entry_point(kernel_) : function_name(kernel_);
}

void KernelWriter::name_buffers() {
  for (NodeId input : kernel_.inputs)
    buffers_.push_back(code_.fresh_name("in_" + expressions_.hint_for(input)));
  for (NodeId output : kernel_.outputs)
    buffers_.push_back(code_.fresh_name("out_" + expressions_.hint_for(output)));
  for (std::size_t k = 0; k < buffers_.size(); ++k)
    addressing_.set_format(buffers_[k], kernel_.node_of(k).format);
  for (std::size_t k = 0; k < kernel_.local_ranges.size(); ++k)
    addressing_.set_local_ranges(buffers_[k], kernel_.local_ranges[k]);
}

void KernelWriter::write_signature(KernelForm form) {
  const bool is_cpu = target_.schedule_kind == ScheduleKind::cpu;
  if (form == KernelForm::launched) {
    code_.line("{} {}(", kernel_keywords(group_size(kernel_)), entry_point(kernel_));
  } else {
    // PoCL crashes if a static function that is not inlined is given a kernel's local array.
    code_.line("{} void {}(",
               is_cpu || form == KernelForm::shared_function
                   ? "__attribute__((noinline))"
                   : "static inline __attribute__((always_inline))",
               own_function_name());
  }
  // A GPU may read a `const restrict` buffer through a cache that misses other groups' writes.
  const char* const alone = form == KernelForm::launched || is_cpu ? " restrict" : "";
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    const bool is_input = k < kernel_.inputs.size();
    if (is_input && kernel_.by_value[k]) {
      code_.line("    const {} {},", dialect_.real(), buffers_[k]);
    } else {
      code_.line("    global {}{}*{} {},", is_input ? "const " : "",
                 dialect_.of(kernel_.node_of(k).format).scalar(), alone, buffers_[k]);
    }
  }
  if (form != KernelForm::launched)
    code_.line("    const uint group, const int item, local {}* const{} local_memory,",
               dialect_.real(), alone);
  code_.open(fmt::format("    const long time, const long first, const long last{})",
                         kernel_.takes_columns ? ", const long first1, const long last1" : ""));
}

void KernelWriter::write_wrapper() {
  write_signature(KernelForm::launched);
  code_.line("local {} local_memory[{}] __attribute__((aligned(64)));", dialect_.real(),
             std::max<std::int64_t>(local_reals_, 1));
  code_.line("if (first < last) {}({}, get_group_id(0), 0, local_memory, time, first, last{});",
             own_function_name(), fmt::join(buffers_, ", "),
             kernel_.takes_columns ? ", first1, last1" : "");
  code_.close();
}

void KernelWriter::declare_local(const std::string& name, std::int64_t count) {
  if (form_ == KernelForm::launched) {
    code_.line("local {} {}[{}] __attribute__((aligned(64)));", dialect_.real(), name, count);
  } else {
    code_.line("local {}* const {} = local_memory + {};", dialect_.real(), name, local_reals_);
  }
  local_reals_ += round_up(count, optimizer::max_lanes);
}

void KernelWriter::locate_tile() {
  const bool is_launched = form_ == KernelForm::launched;
  if (domain_.empty() && is_launched) code_.line("if (first >= last) return;");
  if (domain_.empty()) return;
  const std::string& index = addressing_.index_type();
  const Shape counts = optimizer::tile_counts(domain_, tile_.owned);
  if (is_launched) code_.line("const uint group = get_group_id(0);");
  if (is_launched && !tile_.items.empty()) code_.line("const int item = get_local_id(0);");
  if (kernel_.takes_columns)
    code_.line("const uint tiles1 = (uint)(last1 - first1 + {}) / {};", tile_.owned[1] - 1,
               tile_.owned[1]);
  std::int64_t faster = 1;
  std::string number = "group";
  for (std::size_t axis = domain_.size(); axis-- > 0;) {
    const bool has_range = axis == 0 || (axis == 1 && kernel_.takes_columns);
    const char* const suffix = axis == 0 ? "" : "1";
    if (has_range) {
      code_.line("const {0} {1} = ({0})first{2} + ({0})({3}{4}) * {5};", index, begin(axis), suffix,
                 number, axis == 0 ? "" : " % tiles1", tile_.owned[axis]);
      number += " / tiles1";
    } else {
      code_.line("const {0} {1} = ({0})({2} % {3}) * {4};", index, begin(axis), number,
                 counts[axis], tile_.owned[axis]);
      faster *= counts[axis];
      if (faster > 1) number = fmt::format("group / {}", faster);
    }
    code_.line("const {0} {1} = min({2} + {3}, ({0}){4});", index, end(axis), begin(axis),
               tile_.owned[axis],
               has_range ? fmt::format("last{}", suffix) : fmt::to_string(domain_[axis]));
  }
  if (is_launched || is_wrapped_) code_.line("if (begin0 >= end0) return;");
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

std::size_t KernelWriter::argument_of(NodeId output) const {
  return kernel_.inputs.size() +
         (std::ranges::find(kernel_.outputs, output) - kernel_.outputs.begin());
}

void KernelWriter::open_if(const std::vector<std::string>& conditions) {
  code_.open(conditions.empty() ? "" : fmt::format("if ({})", fmt::join(conditions, " && ")));
}

void KernelWriter::store_outputs(const optimizer::Stage& stage, const Site& site,
                                 const Terms& terms, const std::vector<std::string>& conditions) {
  std::map<Shape, ir::NodeIds> by_plane;
  for (NodeId id : stage.results) {
    if (std::ranges::count(kernel_.outputs, id) > 0)
      by_plane[kernel_.plane_shape(argument_of(id))].push_back(id);
  }
  for (const auto& [plane, stored] : by_plane) {
    std::vector<std::string> all = conditions;
    for (std::size_t axis = 0; axis < plane.size(); ++axis) {
      if (site.axes[axis].range.high >= plane[axis])
        all.push_back(fmt::format("{} < {}", site.axes[axis].text, plane[axis]));
    }
    if (!all.empty()) open_if(all);
    for (NodeId id : stored)
      addressing_.write(buffer_of(id), plane, site, expressions_.to_store(id, terms.at(id)));
    if (!all.empty()) code_.close();
  }
}

}  // namespace pinion::opencl
