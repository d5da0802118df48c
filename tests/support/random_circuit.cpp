#include "tests/support/random_circuit.hpp"

#include <pinion/control.hpp>
#include <pinion/numpy.hpp>
#include <pinion/operators.hpp>
#include <random>

#include "core/circuit/building.hpp"

namespace pinion::testing {
namespace {

class Generator {
 public:
  Generator(unsigned seed, Reach reach, std::int64_t more_rows, std::int64_t more_columns)
      : random_(seed), reach_(reach), has_integers_(seed % 3 == 1), shape_(pick_shape(seed)) {
    shape_[0] += more_rows * (shape_.size() == 1 ? 16 : 1);
    if (shape_.size() > 1) shape_[1] += more_columns * (shape_.size() == 2 ? 8 : 1);
  }

  Circuit build() {
    gain_.push_back(circuit_.param("gain", 0.625));
    std::vector<State> states;
    for (std::int64_t k = 0, count = 1 + below(3); k < count; ++k) {
      states.push_back(
          circuit_.state("s" + std::to_string(k), circuit_.uniform(shape_, below(100)) - 0.5));
      pool_.push_back(states.back());
    }
    const State pair = circuit_.state("pair", vector_field({0.25, pool_[0]}));
    const State delayed = circuit_.state("delayed", circuit_.full(shape_, 0.125));
    const State clock = circuit_.state("clock", 0.0);
    pool_.insert(pool_.end(), {vector_element(pair, 1), delayed});
    gain_.push_back(clock);

    for (std::int64_t k = 4 + below(5); k > 0; --k)
      pool_.push_back(reach_ == Reach::global && below(3) == 0 ? far() : near());
    pool_.push_back(by_slices(recent(), any()));
    if (below(2) == 0) pool_.push_back(recent() + from_points());
    if (reach_ == Reach::global && below(2) == 0) pool_.push_back(through_coarse_grid(recent()));
    if (reach_ == Reach::global)
      pool_.push_back(below(2) == 0 ? by_loop(recent(), any()) : along_axis(recent(), any()));
    if (has_integers_) pool_.push_back(by_integers(recent()));
    for (const State& state : states)
      state.set_next(0.5 * any() + 0.25 * shifted(recent(), 1) + 0.25 * recent());
    pair.set_next(0.5 * shifted(pair, 1) + 0.5 * recent());
    delayed.set_next(states[0]);
    clock.set_next(0.5 * clock + 0.25);
    circuit_.probe("total", field_reduce_mean(recent() * any()));
    circuit_.probe("line", np::get(0.5 * states[0] + delayed, on_axis(0, below(shape_[0]))));
    circuit_.probe("heard", sample(states[0], positions(3), border()));
    return std::move(circuit_);
  }

 private:
  std::int64_t below(std::int64_t bound) { return static_cast<std::int64_t>(random_() % bound); }
  std::int64_t one_of(const Shape& choices) { return choices[below(std::ssize(choices))]; }
  Field any() { return pool_[below(std::ssize(pool_))]; }
  Field recent() { return pool_[pool_.size() - 1 - below(2)]; }

  /// Lengths of 1 and 2, primes, whole tiles, and one past them.
  Shape pick_shape(unsigned seed) {
    if (seed % 4 == 0) return {one_of({1, 2, 7, 64, 257, 1025, 4099})};
    if (seed % 4 == 1)
      return {one_of({1, 2, 5, 9}), one_of({1, 2, 7, 17}), one_of({1, 3, 13, 32, 33})};
    return {one_of({1, 2, 11, 33, 37}), one_of({1, 2, 5, 32, 67, 128, 129})};
  }

  Border end() {
    const std::int64_t kind = below(7);
    if (kind < 4) return static_cast<Border::Kind>(kind);
    return kind == 4 ? Border(0.75) : (kind == 5 ? Border(gain_[0]) : Border::mirror);
  }

  Border at_face() {
    const Shape across(shape_.begin() + 1, shape_.end());
    std::vector<Border> axes(shape_.size(), robin(1, gain_[0], 0.125));
    axes[0] = Border::ends(dirichlet(gain_[1] * circuit_.uniform(across, 4)), neumann(0.125));
    return Border::axes(axes);
  }

  Border border() {
    if (below(2) == 0) return end();
    std::vector<Border> axes;
    while (axes.size() < shape_.size()) {
      const Border low = end();
      axes.push_back(below(3) == 0 ? Border::ends(low, end()) : low);
    }
    return Border::axes(axes);
  }

  Field shifted(const Field& x, std::int64_t radius) {
    Shape offsets;
    while (offsets.size() < shape_.size()) offsets.push_back(below(2 * radius + 1) - radius);
    return shift(x, offsets, border());
  }

  /// Weights whose magnitudes add up to at most 1.
  Field table(const Shape& shape) {
    std::vector<double> values(element_count(shape));
    for (double& value : values)
      value = static_cast<double>(below(17) - 8) / 8 / static_cast<double>(values.size());
    return circuit_.field({shape, values});
  }

  /// Uses integer and boolean nodes that no operator makes yet. Their large terms cancel only in
  /// exact arithmetic, and they are used on both sides of a shift, and so by two stages or kernels.
  Field by_integers(const Field& a) {
    using ir::Op;
    ir::Graph& graph = detail::graph_of(a);
    const auto integer = [&](double value) { return graph.constant(value, ir::Type::integer); };
    const auto real = [&](ir::NodeId node) {
      return detail::field_of(detail::Access::data(a), node);
    };
    const ir::Index axis = ir::identity_indices(shape_)[below(std::ssize(shape_))];
    const ir::NodeId tick =
        graph.convert(detail::planes_of(circuit_.time(3) - 1.5)[0], ir::Type::integer);
    const ir::NodeId place =
        graph.scalar(Op::add, {graph.position(Op::coordinate, axis, shape_), tick});
    const ir::NodeId large = graph.scalar(Op::add, {place, integer(0x1p40)});
    const ir::NodeId is_late = graph.scalar(Op::less, {integer(0x1p40 + 1), large});
    const ir::NodeId small =
        graph.scalar(Op::min, {graph.scalar(Op::subtract, {large, integer(0x1p40)}), integer(4)});
    const ir::NodeId chosen = graph.scalar(
        Op::select,
        {is_late, graph.scalar(Op::negate, {small}), graph.scalar(Op::multiply, {small, small})});
    const Field moved = shifted(0.25 * a * real(chosen), 1);
    return real(
        graph.scalar(Op::select, {is_late, detail::planes_of(moved)[0], detail::planes_of(a)[0]}));
  }

  np::Indices on_axis(std::size_t axis, const np::Index& part) const {
    np::Indices all(shape_.size(), Range{});
    all[axis] = part;
    return all;
  }

  /// Stencils as NumPy's users write them.
  Field by_slices(const Field& a, const Field& b) {
    const auto axis = static_cast<std::size_t>(below(std::ssize(shape_)));
    const auto part = [&](const Field& x, const np::Index& range) {
      return np::get(x, on_axis(axis, range));
    };
    std::vector<Margins> widths(shape_.size(), Margins{0, 0});
    widths[axis] = {1, 2};
    switch (shape_[axis] < 3 ? 0 : below(6)) {
      case 0: {
        const Field padded = pad(0.5 * (a + b), widths, border());
        return 0.5 * (part(padded, Range{3}) - part(padded, Range{0, -3}));
      }
      case 1: {
        const Field flux = 0.5 * (part(a, Range{1}) + part(b, Range{0, -1}));
        return np::assign(a, on_axis(axis, Range{1, -1}),
                          0.5 * (part(flux, Range{1}) - part(flux, Range{0, -1})));
      }
      case 2:
        return np::assign(np::assign(a, on_axis(axis, 0), part(a, 1)), on_axis(axis, -1), gain_[0]);
      case 3:
        return np::assign(a, on_axis(axis, Range{.start = 1, .step = 2}), part(b, Range{0, -1, 2}));
      case 4: {
        widths[axis] = {1, 1};
        const Field padded = pad(a, widths, border());
        const Field slope = part(padded, Range{1}) - part(padded, Range{0, -1});
        const State faces = circuit_.state("faces", circuit_.uniform(slope.type().shape, 9));
        const Field next = 0.5 * faces + 0.25 * slope;
        faces.set_next(next);
        return 0.25 * (part(next, Range{1}) - part(next, Range{0, -1})) +
               0.5 * shifted(pool_[0], 2);
      }
      default: {
        const State faces = circuit_.state("faces", part(circuit_.uniform(shape_, 9), Range{1}));
        const Field next = 0.5 * faces + 0.25 * (part(a, Range{1}) - part(a, Range{0, -1}));
        faces.set_next(next);
        widths[axis] = {1, 0};
        return pad(next, widths, border());
      }
    }
  }

  /// Fixed positions between cells, some of them just outside the field.
  Field positions(std::int64_t count) {
    std::vector<Operand> axes;
    for (const std::int64_t length : shape_) {
      std::vector<double> values(count);
      for (double& value : values) value = static_cast<double>(below(4 * length + 2) - 2) / 4;
      axes.emplace_back(circuit_.field({{count}, values}));
    }
    return vector_field(axes);
  }

  Field from_points() {
    return scatter(table({3}) * (gain_[1] + 0.125 * circuit_.time(4)), positions(3), shape_);
  }

  /// Restricts a stencil's result to every second cell, and prolongs it again.
  Field through_coarse_grid(const Field& a) {
    const Field residual = 0.5 * (a + shifted(abs(a), 1));
    const auto half = [&](std::int64_t start) {
      std::vector<Subscript> ranges;
      for (const std::int64_t length : shape_)
        ranges.emplace_back(length < 2 ? Range{} : Range{start, length / 2 * 2, 2});
      return subscript(residual, ranges);
    };
    const Field fine = supersample(0.25 * (half(0) + half(1)));
    return 0.5 * (residual + trim(pad(fine, std::vector(shape_.size(), Margins{0, 1})), shape_));
  }

  /// Counts and conditions come from the time, so that no rounding decides them.
  Field by_loop(const Field& a, const Field& b) {
    const Field tick = circuit_.time(3);
    const auto relax = [&](const Field& k, const Fields& x) {
      return Fields{0.5 * shifted(x[0], 1) + 0.25 * x[1] + b / (4 + k), x[0]};
    };
    const auto counted = [&](const Field& /*k*/, const Fields& x) {
      return Fields{repeat(3, {x[0], b}, relax)[0] - 0.25 * field_reduce_mean(x[0]), x[1] + 1};
    };
    switch (below(4)) {
      case 0: return repeat(5 + below(9), {a, b}, relax)[below(2)];
      case 1: return repeat(3 * tick, {a, b}, relax)[0];
      case 2: return repeat_while([](const Fields& x) { return x[1] < 2; }, {a, tick}, counted)[0];
      default:
        return branch(
            tick == 1,
            [&] {
              return repeat(2, {a, b}, relax);
            },
            [&] {
              return Fields{b, a};
            })[0];
    }
  }

  Field along_axis(const Field& a, const Field& b) {
    const auto axis = static_cast<int>(below(std::ssize(shape_)));
    const std::int64_t length = shape_[axis];
    const auto filter = [&](const Field& j, const Fields& x) {
      const Field row =
          0.5 * np::get(x[0], on_axis(axis, length - 1 - j)) + 0.5 * np::get(b, on_axis(axis, j));
      return Fields{np::assign(x[0], on_axis(axis, length - 2 - j), row)};
    };
    const Field moving = np::astype(circuit_.time(length), np::Type::integer);
    switch (below(6)) {
      case 0: return 0.5 * (a - np::mean(b * a, axis, true));
      case 1: return a * np::max(b, axis, true) * np::prod(1 - 0.125 * sq(a), 0, true);
      case 2: return np::cumsum(a, axis) / static_cast<double>(length);
      case 3: return repeat(length - 1, {a}, filter)[0];
      case 4: return np::assign(a, on_axis(axis, moving), np::get(b, on_axis(axis, -1 - moving)));
      default: {
        const Field wide = np::stack({np::stack({a, b}, 1), np::stack({b, -a}, 1)}, -1);
        return np::mean(np::roll(wide, {1}, 0) * wide, Shape{1, -1});
      }
    }
  }

  Field near() {
    const Field a = recent();
    const Field b = any();
    Shape taps(shape_.size(), 1);
    switch (below(13)) {
      case 0: return shifted(a, 3);
      case 1: return 0.0625 * laplacian(a, below(2) == 0 ? border() : at_face());
      case 2:
        for (std::int64_t& length : taps) length = 1 + below(shape_.size() == 3 ? 2 : 3);
        if (const Field filter = table(taps); below(2) == 0)
          return convolve(a, filter, border());
        else
          return cross_correlate(a, filter, border());
      case 3: return a * b - 0.25 * gain_[below(2)];
      case 4:
        return where(circuit_.coordinates(shape_, static_cast<int>(below(std::ssize(shape_)))) < 3,
                     a, b);
      case 5: return max(a, shifted(b, 1)) / (2 + b * b);
      case 6: return below(2) == 0 ? tanh(a + b) : sin(a) * exp(-sq(b));
      case 7:
        return 0.5 * a + 0.125 * circuit_.uniform_noise(shape_, 3) + 0.03125 * circuit_.time(5);
      case 8: return a * shifted(circuit_.uniform(shape_, 7), 1);
      case 9: return clip(a + table(shape_), -0.5, gain_[0]);
      case 10: taps[0] = shape_[0]; return 0.5 * (a + shifted(b * circuit_.uniform(taps, 5), 1));
      case 11: return 0.5 * (np::log1p(np::expm1(0.5 * abs(a))) + np::arcsinh(b));
      default: return 0.5 * (a + shifted(b, 1));
    }
  }

  Field far() {
    const Field a = recent();
    const Field b = any();
    std::vector<Subscript> point;
    for (std::int64_t length : shape_) point.emplace_back(below(length));
    Shape taps(shape_.size(), shape_.size() == 3 ? 3 : 2);
    taps.back() = shape_.size() == 1 ? 83 : 11 + 30 * static_cast<std::int64_t>(shape_.size() == 2);
    switch (below(8)) {
      case 0: return 0.5 * (a - field_reduce_mean(b));
      case 1:
        return b * field_reduce_max(a) +
               0.125 * field_reduce_min(0.125 * laplacian(b * a, border()));
      case 2: return flip(a * b);
      case 3: return shifted(a, 40);
      case 4: return a * subscript(b + a, point) / 2;
      case 5: return convolve(a, table(taps) * gain_[1], border());
      case 6: return b * field_reduce_mean(subscript(a * a, {Range{.step = -2}}));
      default: return reduce_sum(shifted(a * circuit_.full(shape_, 1.0 / 70, {70}), 1));
    }
  }

  std::mt19937 random_;
  Reach reach_;
  /// Integer nodes are slow to compile on PoCL, so only some circuits have them.
  bool has_integers_;
  Shape shape_;
  Circuit circuit_;
  std::vector<Field> pool_;
  /// 0-D fields: a param, and a state.
  std::vector<Field> gain_;
};

}  // namespace

Circuit random_circuit(unsigned seed, Reach reach, std::int64_t more_rows,
                       std::int64_t more_columns) {
  return Generator(seed, reach, more_rows, more_columns).build();
}

Circuit with_random_storage(Circuit circuit, unsigned seed) {
  const std::array formats{"f16",
                           "f16",
                           "f16,scale=1000,offset=0.3,rounding=stochastic",
                           "bf16",
                           "u16,scale=8192,offset=-4",
                           "u8,scale=63.75,offset=-2,rounding=stochastic"};
  std::mt19937 random(seed);
  const auto any_format = [&] {
    return parse_storage_format(formats.at(random() % formats.size()));
  };
  for (const FieldInfo& field : circuit.fields()) {
    if (field.role == FieldRole::state && random() % 5 > 0)
      circuit.set_storage(field.name, any_format());
  }
  const auto& data = detail::Access::data(circuit);
  for (ir::NodeId id = 0; id < data->graph.size(); ++id) {
    // The tables of one axis may be those of a point list, which must stay exact.
    if (data->graph[id].op == ir::Op::table &&
        data->graph[id].shape == circuit.find("s0").shape() && data->graph[id].shape.size() > 1)
      circuit.set_storage(detail::field_of(data, id), any_format());
  }
  return circuit;
}

}  // namespace pinion::testing
