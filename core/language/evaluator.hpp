#pragma once

#include <optional>
#include <span>

#include "core/language/run_time.hpp"
#include "core/language/syntax.hpp"

namespace pinion::language {

/// Runs the Python-like part of the language. evaluator.cpp has its expressions, statements.cpp its
/// assignments and blocks, and control_flow.cpp its loops and branches.
class Evaluator {
 public:
  /// A callback that executes the statements which declare something about the model.
  using Declare = std::function<void(const Statement&, const ScopePtr&)>;

  Evaluator(Circuit& circuit, Journal& journal, Declare declare)
      : circuit_(circuit), journal_(journal), declare_(std::move(declare)) {}
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// Gives the names whose fields may get a storage format later.
  void expect_storage(std::set<std::string> names) { stored_names_ = std::move(names); }
  void run(const Block& file, const ScopePtr& scope) { execute(file, scope); }
  Value evaluate(const Expression& expression, const ScopePtr& scope);
  /// Returns a message for each `+=` whose meaning differs from NumPy's, in a model that uses
  /// NumPy.
  std::vector<std::string> warnings() const {
    return uses_numpy_ ? warnings_ : std::vector<std::string>{};
  }

 private:
  /// The jumps that some statements may have taken, where only the run can tell.
  struct Jumps {
    /// Each is a number or a 0-D field, which is 1 if the jump was taken.
    Value returned = Value::truth(false);
    Value broke = Value::truth(false);
    Value continued = Value::truth(false);
    std::optional<Value> result{};
    /// Whether one of them is always taken.
    bool is_certain = false;
  };

  /// How a statement ended.
  struct Outcome {
    enum Kind : std::uint8_t { finished, returned, broke, continued, undecided };
    Kind kind = finished;
    Value value{};
    std::shared_ptr<const Jumps> jumps{};

    bool is_certain() const { return kind == undecided ? jumps->is_certain : kind != finished; }
  };
  using Statements = std::function<Outcome()>;

  /// What a `for` goes through: a list, or a range that is not written out.
  struct Iterations {
    Value list{};
    /// For a range, numbers or 0-D fields.
    Value first{};
    Value count{};
    std::int64_t step = 0;
  };

  Outcome execute(const Block& block, const ScopePtr& scope, std::size_t first = 0);
  Outcome execute(const Statement& statement, const ScopePtr& scope);
  Outcome jump(const Statement& statement, const ScopePtr& scope);
  void assign(const Expression& target, const Value& value, const ScopePtr& scope);
  /// Carries out `subject[index] = value`, or with an operator its like of `+=`.
  void assign_part(const Value& subject, const Value& index, const Value& value,
                   const Token* op = nullptr);
  void update(const Statement& statement, const ScopePtr& scope);
  /// Returns the value that a name or an item has after `old += value`, or its like.
  Value updated(const Token& op, const Value& old, const Value& value);

  Outcome loop(const Statement& statement, const ScopePtr& scope);
  Iterations iterations_of(const Expression& list, const ScopePtr& scope);
  /// Unrolls a loop, until it turns out that the rest is better run on the device. `has_next` says
  /// whether iteration k starts, and `on_device` runs all from k on.
  struct Unrolling {
    std::function<Value(std::int64_t k)> has_next;
    std::function<Outcome(std::int64_t k)> iterate;
    std::function<Outcome(std::int64_t k, const Outcome& so_far, const LoopSource& how)>
        on_device{};
    std::optional<std::int64_t> count{};
  };
  Outcome unroll(const Unrolling& loop, const ScopePtr& scope);
  Outcome repetition(const Statement& statement, const ScopePtr& scope);
  /// Builds a loop on the device, after earlier iterations that ended as `so_far`. `goes_on` is its
  /// condition, if it has one.
  Outcome loop_on_device(const Statement& statement, const ScopePtr& scope, const Outcome& so_far,
                         LoopSource source, const std::function<void(const Field&)>& begin,
                         const std::function<Value()>& goes_on);
  Outcome branch(const Statement& statement, const ScopePtr& scope, std::size_t first = 0);
  /// Runs one of two sequences of statements, by a number or a 0-D field.
  Outcome choose(const Value& condition, const ScopePtr& scope, const Statements& if_true,
                 const Statements& if_false);
  /// Runs statements unless the earlier ones have jumped.
  Outcome unless_jumped(const Outcome& earlier, const ScopePtr& scope, const Statements& rest);
  Value has_jumped(const Jumps& jumps);
  /// Returns false if a jump was taken, and only otherwise evaluates a loop's condition, which may
  /// change arrays.
  Value if_not_jumped(const Jumps& jumps, const ScopePtr& scope,
                      const std::function<Value()>& condition);
  /// These two pass jumps through a loop or a branch on the device, as names of the scope.
  void store_jumps(const Outcome& outcome, Scope& scope);
  Outcome take_jumps(Scope& scope, bool is_certain);
  static Jumps jumps_of(const Outcome& outcome);
  static Outcome outcome_of(Jumps jumps);

  Value dispatch(const Expression& expression, const ScopePtr& scope);
  Value look_up(const Token& name, const Scope& scope);
  /// Returns whether a condition holds: a number, or a 0-D field if only the run can tell.
  Value decide(const Expression& condition, const ScopePtr& scope);
  Value conditional(const Expression& expression, const ScopePtr& scope);
  Value items_of(const Expression& list, const ScopePtr& scope);
  /// Appends the values of some expressions, with the items of each starred one in its place.
  void append_items(std::span<const Expression> parts, const ScopePtr& scope, Value::List& items);
  Value apply(const Token& op, const Value& a, const Value& b);
  Value arithmetic(const Expression& expression, const ScopePtr& scope);
  Value comparison(const Expression& expression, const ScopePtr& scope);
  Value logical(const Expression& expression, const ScopePtr& scope, std::size_t first = 0);
  Value call(const Expression& expression, const ScopePtr& scope);
  Value call(const Function& function, const Expression& expression, const ScopePtr& scope);
  Value slice(const Expression& expression, const ScopePtr& scope);
  Value dict(const Expression& expression, const ScopePtr& scope);
  Value formatted(const Expression& expression, const ScopePtr& scope);
  /// Runs a list comprehension from the clause numbered `clause` inward, and appends to `items`.
  void comprehend(const Expression& expression, std::size_t clause, const ScopePtr& scope,
                  Value::List& items, std::int64_t& weight);
  Value closure(const std::shared_ptr<const Definition>& definition, const ScopePtr& scope);

  /// Adds the cost of building or traversing a value to `work_done_`, and returns the value.
  const Value& count_work(const Value& value);
  void check_limits();

  /// Runs `work` within the limits on depth and total work, and gives its errors this position.
  template <class Work>
  auto at(const Position& where, const Work& work) {
    struct Level {
      int& depth;
      ~Level() { --depth; }
    } level{++depth_};
    try {
      check_limits();
      return work();
    } catch (const ModelError&) {
      throw;
    } catch (const InputError& error) {
      throw ModelError(where, error.what());
    }
  }

  Circuit& circuit_;
  Journal& journal_;
  Declare declare_;
  std::set<std::string> stored_names_;
  /// The scopes that closures have captured. A function and the scope that holds it keep each other
  /// alive, so the destructor clears these scopes to break the cycles.
  std::vector<ScopePtr> captured_;
  int depth_ = 0;
  std::int64_t work_done_ = 0;
  /// The line of the statement that is being executed.
  int line_ = 0;
  /// Why the innermost long loop that is being unrolled could not run on the device.
  std::string why_unrolled_;
  bool uses_numpy_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace pinion::language
