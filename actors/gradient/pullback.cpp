#include <pinion/pullback.hpp>

#include "actors/base/callbacks.hpp"
#include "actors/gradient/reversal.hpp"
#include "core/fields/planes.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion {
namespace {

using actors::Planes;
using adjoint::RunAdjoint;
using SlotList = std::vector<std::uint32_t>;

/// A cotangent of a colour field is a vector field.
FieldType plain(FieldType type) {
  if (type.element == Element::color) type.element = Element::real;
  return type;
}

template <class Value>
const Value& entry_for(const std::map<std::string, Value>& all, const std::string& name) {
  const auto found = all.find(name);
  if (found == all.end()) reject("the run has no values for '{}', which its query names", name);
  return found->second;
}

void add_planes(const FieldInfo& field, const StoredArray& values, const SlotList& slots,
                Planes& planes) {
  if (plain(values.type()) != plain(field.type))
    reject("'{}' is a {}, but the stored array is a {}", field.name, to_string(field.type),
           to_string(values.type()));
  for (std::size_t k = 0; k < slots.size(); ++k) planes[slots[k]] = values.planes()[k];
}

}  // namespace

struct Pullback::Impl {
  Impl(const Runtime& runtime, const Circuit& given, DerivativeQuery wanted)
      : circuit(detail::copy_of(given)), query(std::move(wanted)), program(runtime, data, query) {}

  const FieldInfo& field(const std::string& name) const {
    return data.declarations[data.declaration_named.at(name)].info;
  }

  /// Calls `visit(field, slots)` for each name, with the slots that `slot_of` gives its planes.
  template <class SlotOf, class Visit>
  void for_each_field(const std::vector<std::string>& names, SlotOf slot_of, Visit visit) const {
    std::uint32_t plane = 0;
    for (const std::string& name : names) {
      SlotList slots(plane_count(field(name).type));
      for (std::uint32_t& slot : slots) slot = slot_of(plane++);
      visit(field(name), slots);
    }
  }

  Planes first_planes(const Run& run) const {
    Planes planes;
    ParamValues params = declared_params(data);
    for (const auto& [name, value] : run.params) {
      if (!params.contains(name)) reject("there is no param called '{}'", name);
      expect_array("'" + name + "'", field(name).type, params[name] = value);
    }
    for (const auto& [name, value] : params) {
      const SlotList slots = derivative.slots_of(name);
      for (auto slot = slots.begin();
           Array & plane : split_planes(value, field(name).type, precision))
        planes[*slot++] = detail::store_on_host(std::move(plane));
    }
    for (const std::string& name : query.given)
      add_planes(field(name), entry_for(run.given, name), derivative.slots_of(name), planes);
    for_each_field(query.outputs, RunAdjoint::seed_slot,
                   [&](const FieldInfo& info, const SlotList& slots) {
                     add_planes(info, entry_for(run.outputs, info.name), slots, planes);
                   });
    return planes;
  }

  actors::Reversal make_reversal(const Run& run, const actors::GradientPlan& plan,
                                 const GradientOptions& options) {
    actors::FrameTables series(precision);
    for (const std::string& name : query.series)
      series.add(field(name), derivative.slots_of(name), entry_for(run.series, name));
    actors::FrameTables recorded(precision);
    for_each_field(
        query.recorded, [&](std::uint32_t k) { return derivative.adjoint().sample_slot(k); },
        [&](const FieldInfo& info, const SlotList& slots) {
          recorded.add(info, slots, entry_for(run.recorded, info.name));
        });
    return {program,
            plan,
            run.first_time,
            run.steps,
            first_planes(run),
            std::move(series),
            std::move(recorded),
            options};
  }

  StoredArray stored(const FieldInfo& info, const SlotList& slots, const Planes& planes) const {
    detail::StoredPlanes own;
    for (const std::uint32_t slot : slots)
      own.push_back(planes.contains(slot)
                        ? planes.at(slot)
                        : detail::store_on_host(Array::zeros(plane_shape(info.type), precision)));
    return {plain(info.type), std::move(own)};
  }

  StoredArray stacked(const FieldInfo& info, std::int64_t frames,
                      const std::map<std::uint32_t, Frames>& cotangents) const {
    FieldType type = plain(info.type);
    type.shape.insert(type.shape.begin(), frames);
    // A packed plane has its components before the times.
    const std::int64_t parts = is_packed(type) ? type.components() : 1;
    detail::StoredPlanes planes;
    for (const std::uint32_t slot : derivative.slots_of(info.name)) {
      Array all = Array::zeros(plane_shape(type), precision);
      const std::int64_t size = std::ssize(all.bytes()) / frames / parts;
      for (const auto& [step, frame] : cotangents.contains(slot) ? cotangents.at(slot) : Frames{}) {
        for (std::int64_t part = 0; part < parts; ++part)
          std::ranges::copy(frame.bytes().subspan(part * size, size),
                            all.bytes().begin() + (part * frames + step) * size);
      }
      planes.push_back(detail::store_on_host(std::move(all)));
    }
    return {type, std::move(planes)};
  }

  double build_seconds() {
    double seconds = 0;
    for (const actors::PlaneSimulation* simulation : program.simulations())
      seconds += simulation->build_seconds();
    return seconds;
  }

  Circuit circuit;
  const detail::CircuitData& data = *detail::Access::data(circuit);
  DerivativeQuery query;
  actors::AdjointProgram program;
  const RunAdjoint& derivative = program.derivative();
  Precision precision = program.precision();
  /// The time for builds that earlier reports have counted.
  double reported_build_seconds = 0;
};

Pullback::Pullback(const Runtime& runtime, const Circuit& circuit, DerivativeQuery query)
    : impl_(std::make_unique<Impl>(runtime, circuit, std::move(query))) {}
Pullback::Pullback(Pullback&&) noexcept = default;
Pullback& Pullback::operator=(Pullback&&) noexcept = default;
Pullback::~Pullback() = default;

const DerivativeQuery& Pullback::query() const { return impl_->query; }

GradientReport Pullback::plan(std::int64_t steps, const GradientOptions& options) {
  return impl_->program.plan(steps, options.memory).report;
}

Pullback::Result Pullback::run(const Run& run, const GradientOptions& options) {
  actors::CallbackScope::throw_if_active();
  Impl& own = *impl_;
  const actors::GradientPlan plan = own.program.plan(run.steps, options.memory);
  const Stopwatch clock;
  const double built_before = own.build_seconds();
  actors::Reversal reversal = own.make_reversal(run, plan, options);
  Planes planes;
  try {
    planes = reversal.run();
  } catch (...) {
    for (const actors::PlaneSimulation* simulation : own.program.simulations()) simulation->stop();
    throw;
  }
  Result result{.report = plan.report};
  result.report.recomputed_steps = reversal.recomputed_steps();
  const double built = own.build_seconds();
  result.report.build_seconds = built - std::exchange(own.reported_build_seconds, built);
  result.report.seconds = std::max(clock.seconds() - (built - built_before), 0.0);
  own.for_each_field(own.query.outputs, RunAdjoint::value_slot,
                     [&](const FieldInfo& info, const SlotList& slots) {
                       if (own.query.wants_values)
                         result.values.emplace(info.name, own.stored(info, slots, planes));
                     });
  for (const std::string& name : own.query.wrt) {
    SlotList slots = own.derivative.slots_of(name);
    std::ranges::transform(slots, slots.begin(), RunAdjoint::gradient_slot);
    result.wrt.emplace(
        name, std::ranges::count(own.query.series, name) > 0
                  ? own.stacked(own.field(name), run.steps + 1, reversal.series_cotangents())
                  : own.stored(own.field(name), slots, planes));
  }
  return result;
}

}  // namespace pinion
