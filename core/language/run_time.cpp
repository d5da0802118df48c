#include "core/language/run_time.hpp"

#include <array>

#include "core/language/aliases.hpp"

namespace pinion::language {
namespace {

using detail::planes_of;
using MemoryPtr = std::shared_ptr<ArrayMemory>;

/// A name of the site's scope, or the items of an older list or dict.
struct Variable {
  std::string name{};
  Value container{};
  std::optional<Layout> layout{};
  /// If the variable cannot be used after the loop or the branch, the message that says why.
  std::string fault{};

  bool is(const Variable& other) const {
    return name == other.name && container.is_same(other.container);
  }
  bool is_hidden() const { return name.starts_with('%'); }
  bool has_leaves() const { return fault.empty() && layout && layout->has_leaves(); }
  std::string title() const {
    if (name.empty()) return "a list or a dict that is changed";
    return is_hidden() ? "the result" : "'" + name + "'";
  }

  std::optional<Scope::Binding> read(const Site& site) const {
    if (!name.empty()) return site.scope.binding(name);
    Value copy(Value::List{});
    *copy.container() = *container.container();
    return Scope::Binding{copy};
  }

  void write(const Site& site, const Value& value) const {
    if (name.empty()) {
      site.journal.change(container).items = site.journal.stamp(value).container()->items;
    } else {
      site.journal.exchange(site.scope, name,
                            Scope::Binding{.value = value, .line = site.line, .fault = fault});
    }
  }

  void collect(const Site& site, std::vector<Leaf>& leaves) const {
    if (!has_leaves()) return;
    const std::optional<Scope::Binding> binding = read(site);
    layout->collect(binding && binding->fault.empty() ? &binding->value : nullptr, site.circuit,
                    leaves);
  }
};

/// What a loop or a branch changes.
struct Variables {
  std::vector<Variable> all;
  std::vector<MemoryPtr> arrays;

  /// Adds what some statements changed, and returns whether there was a new array among that.
  bool add(const Changes& changes) {
    const auto add_one = [&](Variable variable) {
      if (std::ranges::none_of(all, [&](const Variable& known) { return known.is(variable); }))
        all.push_back(std::move(variable));
    };
    for (const auto& entry : changes.names) add_one({.name = entry.first});
    for (const auto& entry : changes.containers) add_one({.container = entry.first});
    const std::size_t known = arrays.size();
    for (const auto& [memory, other] : changes.arrays) {
      if (planes_of(other.field) != planes_of(memory->contents.field) &&
          std::ranges::count(arrays, memory) == 0)
        arrays.push_back(memory);
    }
    return arrays.size() > known;
  }

  std::vector<Leaf> leaves(const Site& site) const {
    std::vector<Leaf> found;
    for (const Variable& variable : all) variable.collect(site, found);
    return found;
  }

  /// Returns the fields of the leaves, and then those of the arrays.
  Fields fields(const std::vector<Leaf>& leaves) const {
    Fields found;
    for (const Leaf& leaf : leaves) found.push_back(leaf.field);
    for (const MemoryPtr& memory : arrays) found.push_back(memory->contents.field);
    return found;
  }

  /// Gives everything new values. `values` are in the order of `fields`, and then those of
  /// `conditions`.
  void assign(const Site& site, const Fields& values, Aliases& aliases,
              Aliases::Conditions conditions,
              const std::vector<const std::vector<Leaf>*>& sources) const {
    auto next = values.begin() + std::ssize(*sources[0]);
    const Fields of_leaves(values.begin(), next);
    for (const MemoryPtr& memory : arrays) {
      ArrayMemory::Contents& contents = site.journal.change(memory);
      contents.field = *next++;
      contents.follows_numpy = true;
    }
    for (auto& entry : conditions) entry.second = *next++;
    std::vector<Value> made = aliases.make_arrays(of_leaves, conditions, sources);
    for (Value& value : made) {
      const Field& field = value.array()->memory()->contents.field;
      if (field.type() == FieldType{} &&
          detail::graph_of(field)[planes_of(field)[0]].op == ir::Op::constant)
        value = at_build_time(value);
    }
    auto array = made.cbegin();
    for (const Variable& variable : all) {
      if (variable.layout || !variable.fault.empty())
        variable.write(site, variable.fault.empty() ? variable.layout->build(array) : Value());
    }
  }
};

/// Appends a field for each of the `wanted` conditions, which is 0 where `known` has none.
void append_conditions(Fields& fields, const Aliases::Conditions& wanted,
                       const Aliases::Conditions& known, Circuit& circuit) {
  for (const auto& entry : wanted)
    fields.push_back(known.contains(entry.first) ? known.at(entry.first) : to_field(0.0, circuit));
}

class BranchBuilder {
 public:
  explicit BranchBuilder(const Site& site) : site_(site) {}

  void build(const Field& condition, const std::array<const Arm*, 2>& arms) {
    const ir::NodeId first_node = detail::graph_of(condition).size();
    for (const Arm* arm : arms) {
      Journal::Recording recording(site_.journal, site_.scope, Changes::run_time);
      const bool keeps_names = (*arm)();
      variables_.add(sides_.emplace_back(Side{recording.undo(true), keeps_names}).changes);
    }
    std::vector<std::vector<std::optional<Scope::Binding>>> bindings(variables_.all.size());
    on_each_side([&](Side& side) {
      for (std::size_t k = 0; k < bindings.size(); ++k)
        bindings[k].push_back(matters(variables_.all[k], side) ? variables_.all[k].read(site_)
                                                               : std::nullopt);
    });
    for (std::size_t k = 0; k < bindings.size(); ++k) find_layout(variables_.all[k], bindings[k]);

    Aliases aliases(site_.journal, sides_[0].changes.epoch);
    Aliases::Conditions wanted;
    on_each_side([&](Side& side) {
      for (const Variable& variable : variables_.all) {
        if (matters(variable, side)) variable.collect(site_, side.leaves);
        if (!matters(variable, side) && variable.has_leaves())
          variable.layout->collect(nullptr, site_.circuit, side.leaves);
      }
      side.fields = variables_.fields(side.leaves);
      side.conditions = aliases.among(side.leaves);
      wanted.insert(side.conditions.begin(), side.conditions.end());
    });
    for (Side& side : sides_)
      append_conditions(side.fields, wanted, side.conditions, site_.circuit);
    variables_.assign(
        site_, detail::join_branches(condition, first_node, sides_[0].fields, sides_[1].fields),
        aliases, wanted, {&sides_[0].leaves, &sides_[1].leaves});
  }

 private:
  struct Side {
    Changes changes;
    bool keeps_names;
    std::vector<Leaf> leaves{};
    Fields fields{};
    Aliases::Conditions conditions{};
  };

  static bool matters(const Variable& variable, const Side& side) {
    return side.keeps_names || variable.name.empty() || variable.is_hidden();
  }

  void on_each_side(const std::function<void(Side&)>& work) {
    for (Side& side : sides_) {
      side.changes.toggle();
      work(side);
      side.changes.toggle();
    }
  }

  void find_layout(Variable& variable,
                   const std::vector<std::optional<Scope::Binding>>& bindings) const {
    for (const std::optional<Scope::Binding>& binding : bindings) {
      if (!binding) continue;
      if (!binding->fault.empty()) variable.fault = binding->fault;
      if (!variable.layout)
        variable.layout = bindings[0] && bindings[1]
                              ? Layout(binding->value)
                              : Layout::with_unset(binding->value, !variable.is_hidden());
      variable.layout->widen(binding->value, true);
    }
    if (!variable.layout || variable.layout->conflict().empty() || !variable.fault.empty()) return;
    variable.fault = fmt::format(
        "{} is {}, depending on the branch of line {}, which is decided at run time; give it one "
        "type",
        variable.title(), variable.layout->conflict(), site_.line);
    if (variable.name.empty() || variable.is_hidden()) throw InputError(variable.fault);
  }

  const Site& site_;
  std::vector<Side> sides_;
  Variables variables_;
};

class CarriedLoop {
 public:
  CarriedLoop(const Site& site, const LoopSource& source) : site_(site), source_(source) {}

  void build() {
    constexpr int max_passes = 16;
    for (int pass = 0; pass < max_passes; ++pass) {
      if (try_pass()) return;
    }
    reject(
        "the types of what this loop carries do not settle; give each name its final type before "
        "the loop");
  }

 private:
  /// Evaluates the body once. Returns false if that has shown more that the loop must carry.
  bool try_pass() {
    const std::vector<Leaf> first = variables_.leaves(site_);
    Journal::Recording recording(site_.journal, site_.scope, source_.purpose);
    if (!aliases_) aliases_.emplace(site_.journal, recording.changes().epoch);
    const Aliases::Conditions at_first = aliases_->among(first);
    conditions_.insert(at_first.begin(), at_first.end());
    Fields carried = variables_.fields(first);
    append_conditions(carried, conditions_, at_first, site_.circuit);
    detail::LoopBuilder builder(detail::Access::data(site_.circuit), source_.count);
    for (Field& field : carried) field = builder.carry(field);
    last_.resize(first.size(), {builder.iteration()});
    variables_.assign(site_, carried, *aliases_, conditions_, {&first, &last_});

    const Value goes_on = source_.body(builder.iteration());
    const bool has_new_arrays = variables_.add(recording.changes());
    if (widen_layouts(recording.changes())) {
      conditions_.clear();
      last_.clear();
      return false;
    }
    const bool had_views = has_views(last_);
    last_ = variables_.leaves(site_);
    const Aliases::Conditions at_last = aliases_->among(last_);
    const std::size_t known = conditions_.size();
    conditions_.insert(at_last.begin(), at_last.end());
    if (has_new_arrays || conditions_.size() > known || (has_views(last_) && !had_views))
      return false;

    Fields next = variables_.fields(last_);
    append_conditions(next, conditions_, at_last, site_.circuit);
    const bool starts = source_.starts.number() != nullptr;
    if (!starts || goes_on.number() == nullptr || *goes_on.number() == 0)
      builder.end_unless(to_field(source_.starts, site_.circuit), to_field(goes_on, site_.circuit));
    const Fields results = builder.finish(next);
    const auto arrays = results.begin() + std::ssize(last_);
    if (source_.must_be_recurrence &&
        !detail::is_recurrence({arrays, arrays + std::ssize(variables_.arrays)}))
      reject("the loop is no recurrence");
    std::vector<std::pair<std::string, std::optional<Scope::Binding>>> uncarried;
    for (Variable& variable : variables_.all) {
      if (variable.layout && variable.fault.empty()) continue;
      // Such a name has the value that the last iteration gave it, unless that is a field.
      const std::optional<Scope::Binding> binding = variable.read(site_);
      if (binding && !Layout::with_unset(binding->value, false).has_leaves() &&
          (variable.fault.empty() || (starts && has_known_count())))
        uncarried.emplace_back(variable.name, binding);
    }
    recording.undo(true);
    variables_.assign(site_, results, *aliases_, conditions_,
                      {&last_, starts && has_known_count() ? &last_ : &first});
    for (auto& [name, binding] : uncarried)
      site_.journal.exchange(site_.scope, name, std::move(binding));
    return true;
  }

  bool has_known_count() const {
    return source_.count && !std::holds_alternative<Field>(detail::Access::value(*source_.count));
  }

  static bool has_views(const std::vector<Leaf>& leaves) {
    return std::ranges::any_of(leaves, [](const Leaf& leaf) {
      return leaf.array.array() != nullptr && leaf.array.array()->is_view();
    });
  }

  /// Returns what a variable was before an iteration that is still in effect.
  static std::optional<Scope::Binding> before(const Changes& changes, const Variable& variable) {
    for (const auto& [name, binding] : changes.names) {
      if (name == variable.name) return binding;
    }
    Value copy(Value::List{});
    for (const auto& [container, contents] : changes.containers) {
      if (container.is_same(variable.container)) *copy.container() = contents;
    }
    return Scope::Binding{copy};
  }

  /// Makes the layouts cover the values after an iteration, and returns whether any has changed.
  bool widen_layouts(const Changes& changes) {
    bool has_changed = false;
    for (Variable& variable : variables_.all) {
      const std::optional<Scope::Binding> after = variable.read(site_);
      if (!after || !variable.fault.empty()) continue;
      variable.fault = after->fault;
      if (!variable.layout) {
        const std::optional<Scope::Binding> initial = before(changes, variable);
        const bool is_set = initial && initial->fault.empty();
        Layout layout = is_set ? Layout(initial->value) : Layout::with_unset(after->value, false);
        if (!is_set && !layout.has_leaves()) continue;
        variable.layout = std::move(layout);
        has_changed = has_changed || !is_set;
      }
      has_changed =
          !variable.fault.empty() || variable.layout->widen(after->value, false) || has_changed;
      if (variable.layout->conflict().empty()) continue;
      variable.fault = fmt::format(
          "{} is {}, depending on the iteration of the loop on line {}; what a loop carries at run "
          "time must keep its type",
          variable.title(), variable.layout->conflict(), site_.line);
      if (variable.name.empty() || variable.is_hidden()) throw InputError(variable.fault);
    }
    return has_changed;
  }

  const Site& site_;
  const LoopSource& source_;
  Variables variables_;
  std::optional<Aliases> aliases_;
  /// The pairs of arrays that are the same in some iterations.
  Aliases::Conditions conditions_;
  /// The leaves after an iteration, from the latest pass.
  std::vector<Leaf> last_;
};

}  // namespace

void build_branch(const Site& site, const Field& condition, const Arm& if_true,
                  const Arm& if_false) {
  BranchBuilder(site).build(condition, {&if_true, &if_false});
}

void build_loop(const Site& site, const LoopSource& source) { CarriedLoop(site, source).build(); }

}  // namespace pinion::language
