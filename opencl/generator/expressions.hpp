// Writes the statements that compute a kernel's nodes. Both schedules use it.
#pragma once

#include <functional>
#include <unordered_map>

#include "opencl/generator/site.hpp"
#include "optimizer/tiling/gpu_work.hpp"

namespace pinion::opencl {

/// A node's value in the generated code.
struct Term {
  /// The expression for a real. A boolean has one too, which is 1 or 0.
  std::string text;
  /// False if all lanes have the same value, so that `text` is a scalar.
  bool is_vector = false;
  /// Given for a boolean, and for a real that was converted from one.
  std::optional<Condition> condition{};
  /// An integer has no `text`, but a scalar expression for each lane, or one for all.
  std::vector<std::string> integers{};
  /// Whether `integers` count up by one and stay exact as reals.
  bool counts_up = false;
  /// For a `quantize` to a narrow format, the code of the value.
  std::string code{};

  const std::string& integer(std::int64_t lane) const { return integers[is_vector ? lane : 0]; }
};

using Terms = std::unordered_map<ir::NodeId, Term>;

/// Gives the vector that a window holds at an offset from the site.
using ReadWindow = std::function<std::string(const optimizer::Tap&)>;

class Expressions {
 public:
  /// `buffers` has the names of the kernel's inputs.
  Expressions(Code& code, const Dialect& dialect, Addressing& addressing,
              const optimizer::Kernel& kernel, const optimizer::Pipeline& pipeline,
              const optimizer::Target& target, const std::vector<std::string>& buffers)
      : code_(code),
        dialect_(dialect),
        addressing_(addressing),
        kernel_(kernel),
        graph_(kernel.graph),
        pipeline_(pipeline),
        target_(target),
        buffers_(buffers),
        cpu_lanes_(
            optimizer::Target{.vector_width = target.cpu_vector_width}.lanes(kernel.domain)) {}

  /// Writes the nodes without axes, which all later calls can use.
  void write_prologue();
  const Term& uniform(ir::NodeId id) const { return uniforms_.at(id); }

  /// Writes those of `nodes` that `terms` lacks, and adds them to it.
  void write(const ir::NodeIds& nodes, const Site& site, const ReadWindow& window, Terms& terms);

  /// Returns a node's value, whether it is in `terms`, was written in the prologue or by an earlier
  /// stage.
  Term term_of(ir::NodeId id, const Site& site, const ReadWindow& window, const Terms& terms);
  /// Reads an input, or a load of one, from memory.
  Term fetch(ir::NodeId id, const Site& site);
  // These two are the halves of `fetch`, for a whole vector. Between them it is still a vector of
  // the buffer's elements, in `dialect_of(id)`, so that nothing waits for the memory.
  std::string fetch_elements(ir::NodeId id, const Site& site);
  Term decode_fetched(ir::NodeId id, const std::string& elements);
  Dialect dialect_of(ir::NodeId fetched) const {
    return dialect_.of(graph_[input_of(fetched)].format);
  }
  /// Returns the vector that a buffer is to hold for a node.
  std::string to_store(ir::NodeId id, const Term& term) const;
  /// Returns one element of an input, at positions that are inside it.
  std::string element(ir::NodeId input, const std::vector<std::string>& positions);

  /// The points of a list that lie in some segments of a row, as two expressions for reals.
  struct PointRange {
    std::string first;
    std::string end;
  };
  /// Returns the points that may lie between two columns of a site's row. `node` is an `add_points`
  /// or a `read_points`.
  PointRange points_between(const ir::Node& node, const Site& site, const Position& first,
                            const Position& last);
  PointRange points_in_row(const ir::Node& node, const Site& site);
  /// Returns the points that may lie in a site's vector.
  PointRange points_at(const ir::Node& node, const Site& site);
  /// Opens a loop over some points, and returns the name of its counter.
  std::string open_loop(const PointRange& points);

  std::string as_vector(const Term& term) const;
  Term apply(ir::Op op, const std::vector<Term>& operands, const std::string& hint = {});
  Term choose(const Condition& condition, const Term& a, const Term& b,
              const std::string& hint = {});

  std::string hint_for(ir::NodeId id) const { return graph_.debug_info(id).name; }

 private:
  Term compute(ir::NodeId id, const Site& site, const ReadWindow& window, const Terms& terms);
  Term flip_sign(const Term& term, const std::string& hint);
  Term apply_as_on_cpu(ir::Op op, const std::vector<Term>& operands, const std::string& hint);
  Term named(const std::string& hint, const std::string& expression, bool is_vector);
  std::string at_lane(const Term& term, std::int64_t lane) const;
  Term from_condition(const Condition& condition) const;
  Term integer_by_lane(bool varies, const std::function<std::string(std::int64_t)>& lane) const;
  Term integer_test(bool varies, const std::function<std::string(std::int64_t)>& lane);
  Term constant(const ir::Node& node) const;
  Term coordinate(const ir::Node& node, const Site& site);
  Term convert(ir::NodeId id, const Term& source);
  Term apply_to_integers(ir::NodeId id, const std::vector<Term>& operands);
  Term by_lane(const std::string& hint, bool varies,
               const std::function<std::string(std::int64_t)>& lane);
  ir::NodeId input_of(ir::NodeId fetched) const {
    return graph_[fetched].gathers() ? graph_[fetched].operands[0] : fetched;
  }
  /// Returns the dialect of a term's own text, which may be a scalar.
  Dialect own_dialect(const Term& term) const {
    return {dialect_.precision, term.is_vector ? dialect_.lanes : 1};
  }
  /// Reads an input, or a load of one, as its buffer holds it.
  Term read(ir::NodeId id, const Site& site);
  Term decode(ir::NodeId input, const Term& elements);
  Term quantize(ir::NodeId id, const Term& source);
  Term tap(const ir::Node& load, const Site& site, const ReadWindow& window, Shape offset,
           std::size_t axis);
  Term look_up(const ir::Node& node, const Site& site, const ReadWindow& window,
               const Terms& terms);
  Term add_points(ir::NodeId id, const Site& site);
  Term random(const ir::Node& node, const Site& site);
  Term fold(ir::NodeId id, Site site);

  Code& code_;
  const Dialect& dialect_;
  Addressing& addressing_;
  const optimizer::Kernel& kernel_;
  const ir::Graph& graph_;
  const optimizer::Pipeline& pipeline_;
  const optimizer::Target& target_;
  const std::vector<std::string>& buffers_;
  /// On a CPU, the lanes that the CPU schedule would have for this kernel.
  std::int64_t cpu_lanes_;
  Terms uniforms_;
  /// The inputs that are read as whole vectors on both sides of a site.
  std::set<ir::NodeId> read_far_ = target_.schedule_kind == optimizer::ScheduleKind::gpu
                                       ? optimizer::inputs_read_far(graph_)
                                       : std::set<ir::NodeId>{};
};

}  // namespace pinion::opencl
