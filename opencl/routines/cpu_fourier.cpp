// VkFFT's kernels are full of barriers, which a CPU runs slowly. Here one work-item transforms as
// many lines at once as a vector has lanes, in the cache, by Stockham's algorithm.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "opencl/generator/code.hpp"
#include "opencl/generator/dialect.hpp"
#include "opencl/routines/fourier.hpp"

namespace pinion::opencl {
namespace {

/// One sweep over memory: the transforms along one axis.
struct Sweep {
  enum Form : std::uint8_t {
    complex,
    real,
    half,  ///< The first n / 2 + 1 values of a real line's transform.
  };

  /// The layout of a sweep's input or output. The strides are in reals.
  struct Side {
    Form form = complex;
    std::int64_t element = 2;
    std::int64_t line = 2;
    std::int64_t group = 0;
  };

  std::int64_t length = 1;
  /// There are `groups` groups of `lines` lines each. Neighbouring lines share a vector.
  std::int64_t lines = 1;
  std::int64_t groups = 1;
  Side from{};
  Side to{};
  bool is_inverse = false;
  /// Whether the sweep transforms, multiplies by the spectrum, and transforms back.
  bool convolves = false;
  double scale = 1;
};

std::vector<Sweep> sweeps_for(const FourierLayout& layout) {
  const std::int64_t n = layout.lengths.back();
  const bool is_real = layout.kind != ir::Fourier::forward;
  const Sweep::Side rows{is_real ? Sweep::half : Sweep::complex, 2, layout.output_pitch};
  std::vector<Sweep> sweeps{
      {n,
       layout.rows(),
       1,
       {is_real ? Sweep::real : Sweep::complex, is_real ? 1 : 2, layout.input_pitch},
       rows}};
  std::int64_t stride = layout.output_pitch;
  for (std::size_t axis = layout.lengths.size() - 1; axis-- > 0; stride *= layout.lengths[axis]) {
    const std::int64_t length = layout.lengths[axis];
    const Sweep::Side side{Sweep::complex, stride, 2, stride * length};
    sweeps.push_back(
        {length, stride / 2, layout.rows() * layout.output_pitch / side.group, side, side});
  }
  if (layout.kind != ir::Fourier::convolve) return sweeps;
  sweeps.back().convolves = true;
  for (std::size_t k = sweeps.size() - 1; k-- > 0;) {
    sweeps.push_back(sweeps[k]);
    sweeps.back().is_inverse = true;
  }
  sweeps.back().from = rows;
  sweeps.back().to = {Sweep::real, 1, layout.output_pitch};
  sweeps.back().scale = 1 / static_cast<double>(element_count(layout.lengths));
  return sweeps;
}

class SweepWriter {
 public:
  SweepWriter(const Sweep& sweep, const Dialect& dialect, const optimizer::Target& target)
      : sweep_(sweep), dialect_(dialect), target_(target) {}

  std::size_t work_items() const { return sweep_.groups * panels_; }

  std::string write(const std::string& name) {
    code_.open(
        fmt::format("kernel void {}(global const real* from, global real* to, global const real* "
                    "spectrum, global const real* roots)",
                    name));
    code_.line("local {0} re0[{1}], im0[{1}], re1[{1}], im1[{1}];", vector_, sweep_.length);
    code_.line("const long group = get_group_id(0) / {0}, line = get_group_id(0) % {0} * {1};",
               panels_, dialect_.lanes);
    if (sweep_.is_inverse) std::swap(data_.re, data_.im);
    load();
    if (sweep_.is_inverse) std::swap(data_.re, data_.im);
    transform();
    if (sweep_.convolves) {
      multiply_by_spectrum();
      std::swap(data_.re, data_.im);
      transform();
    }
    if (sweep_.is_inverse || sweep_.convolves) std::swap(data_.re, data_.im);
    store();
    code_.close();
    return code_.text();
  }

 private:
  /// The code for a complex value's two parts. Exchanging them before and after a transform turns
  /// it into its inverse.
  struct Parts {
    std::string re;
    std::string im;
  };

  /// Returns the code for the offset of element `i` in a lane's line. Lanes past the last line
  /// repeat that line.
  std::string offset_of(const Sweep::Side& side, const std::string& i, std::int64_t lane) const {
    const std::string line = is_ragged_ ? fmt::format("min(line + {}, {}L)", lane, sweep_.lines - 1)
                                        : fmt::format("(line + {})", lane);
    return fmt::format("group * {} + {} * {} + {} * {}", side.group, line, side.line, i,
                       side.element);
  }

  bool is_contiguous(const Sweep::Side& side) const {
    return side.line == 2 && !is_ragged_ && dialect_.lanes <= 8;
  }

  Parts read(const std::string& buffer, const Sweep::Side& side, const std::string& i) {
    if (side.form != Sweep::real && is_contiguous(side)) {
      const std::string pairs = code_.let(
          pairs_.vector(), "pairs",
          fmt::format("vload{}(0, {} + {})", pairs_.lanes, buffer, offset_of(side, i, 0)));
      return {pairs + ".even", pairs + ".odd"};
    }
    const auto part = [&](int which) {
      std::vector<std::string> lanes;
      for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane)
        lanes.push_back(fmt::format("{}[{} + {}]", buffer, offset_of(side, i, lane), which));
      return code_.let(vector_, "part", dialect_.pack(lanes));
    };
    return {part(0), side.form == Sweep::real ? "0" : part(1)};
  }

  void open_loop(std::int64_t count) {
    code_.open(fmt::format("for (long i = 0; i < {}; ++i)", count));
  }
  std::int64_t count_of(const Sweep::Side& side) const {
    return side.form == Sweep::half ? sweep_.length / 2 + 1 : sweep_.length;
  }

  void load() {
    open_loop(count_of(sweep_.from));
    const Parts value = read("from", sweep_.from, "i");
    if (sweep_.from.form == Sweep::half)
      code_.line("if (i > 0) {0}[{2} - i] = {3}, {1}[{2} - i] = -{4};", data_.re, data_.im,
                 sweep_.length, value.re, value.im);
    code_.line("{}[i] = {}, {}[i] = {};", data_.re, value.re, data_.im, value.im);
    code_.close();
  }

  void store() {
    const Sweep::Side& side = sweep_.to;
    open_loop(count_of(side));
    const auto scaled = [&](const std::string& part) {
      return code_.let(vector_, "part",
                       fmt::format("{}[i] * {}", part, dialect_.literal(sweep_.scale)));
    };
    const Parts value{scaled(data_.re), scaled(data_.im)};
    if (side.form != Sweep::real && is_contiguous(side)) {
      code_.line("{0} pairs; pairs.even = {1}; pairs.odd = {2};", pairs_.vector(), value.re,
                 value.im);
      code_.line("vstore{}(pairs, 0, to + {});", pairs_.lanes, offset_of(side, "i", 0));
      return code_.close();
    }
    for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane) {
      code_.line("to[{}] = {};", offset_of(side, "i", lane), dialect_.lane(value.re, lane));
      if (side.form != Sweep::real)
        code_.line("to[{} + 1] = {};", offset_of(side, "i", lane), dialect_.lane(value.im, lane));
    }
    code_.close();
  }

  Parts product(const Parts& a, const Parts& b) {
    const auto broadcast = [&](const std::string& part) { return dialect_.pack({part}); };
    return {code_.let(vector_, "re",
                      multiply_add(target_, a.re, broadcast(b.re),
                                   fmt::format("-({} * {})", a.im, b.im))),
            code_.let(
                vector_, "im",
                multiply_add(target_, a.re, broadcast(b.im), fmt::format("{} * {}", a.im, b.re)))};
  }

  void multiply_by_spectrum() {
    open_loop(sweep_.length);
    const Parts value =
        product({data_.re + "[i]", data_.im + "[i]"}, read("spectrum", sweep_.from, "i"));
    code_.line("{}[i] = {}, {}[i] = {};", data_.re, value.re, data_.im, value.im);
    code_.close();
  }

  void transform() {
    std::int64_t done = 1;
    for (const std::int64_t radix : {4, 2, 3, 5, 7}) {
      for (; sweep_.length / done % radix == 0; done *= radix) combine(radix, done);
    }
  }

  /// Combines each group of `radix` transforms of length `done` into one longer transform.
  void combine(std::int64_t radix, std::int64_t done) {
    const std::int64_t count = sweep_.length / (done * radix);
    code_.open(fmt::format("for (long j = 0; j < {}; ++j)", done));
    std::vector<Parts> roots(radix);
    for (std::int64_t q = 1; q < radix && done > 1; ++q) {
      roots[q] = {code_.let("real", "root", fmt::format("roots[j * {}]", 2 * q * count)),
                  code_.let("real", "root", fmt::format("roots[j * {} + 1]", 2 * q * count))};
    }
    open_loop(count);
    std::vector<Parts> terms;
    for (std::int64_t q = 0; q < radix; ++q) {
      const std::string at = fmt::format("[j * {} + {} + i]", radix * count, q * count);
      const Parts value{code_.let(vector_, "re", data_.re + at),
                        code_.let(vector_, "im", data_.im + at)};
      terms.push_back(roots[q].re.empty() ? value : product(value, roots[q]));
    }
    for (std::int64_t p = 0; p < radix; ++p) {
      const Parts value = butterfly(terms, p);
      code_.line("{0}[j * {2} + {3} + i] = {4}, {1}[j * {2} + {3} + i] = {5};", spare_.re,
                 spare_.im, count, p * done * count, value.re, value.im);
    }
    code_.close();
    code_.close();
    std::swap(data_, spare_);
  }

  Parts rotated(const Parts& value, std::int64_t steps, std::int64_t of) {
    if (4 * steps % of != 0) {
      const double angle =
          -2 * std::numbers::pi * static_cast<double>(steps % of) / static_cast<double>(of);
      return product(value, {dialect_.literal(std::cos(angle)), dialect_.literal(std::sin(angle))});
    }
    Parts result = value;
    for (std::int64_t quarter = 4 * steps / of % 4; quarter > 0; --quarter)
      result = {result.im, "(-" + result.re + ")"};
    return result;
  }

  /// Returns frequency `p` of the transform of a few terms. Separating even and odd terms lets
  /// frequencies share their sums.
  Parts butterfly(const std::vector<Parts>& terms, std::int64_t p) {
    const std::int64_t radix = std::ssize(terms);
    const auto sum = [&](const Parts& a, const Parts& b) {
      return Parts{code_.let(vector_, "re", a.re + " + " + b.re),
                   code_.let(vector_, "im", a.im + " + " + b.im)};
    };
    if (radix == 4) {
      const Parts even = butterfly({terms[0], terms[2]}, p % 2);
      return sum(even, rotated(butterfly({terms[1], terms[3]}, p % 2), p, radix));
    }
    Parts total = terms[0];
    for (std::int64_t q = 1; q < radix; ++q) total = sum(total, rotated(terms[q], p * q, radix));
    return total;
  }

  const Sweep& sweep_;
  const Dialect& dialect_;
  const optimizer::Target& target_;
  const Dialect pairs_{dialect_.precision, 2 * dialect_.lanes};
  const std::string vector_ = dialect_.vector();
  const std::int64_t panels_ = ceil_div(sweep_.lines, dialect_.lanes);
  const bool is_ragged_ = sweep_.lines % dialect_.lanes != 0;
  Parts data_{"re0", "im0"};
  Parts spare_{"re1", "im1"};
  Code code_;
};

class CpuFourier final : public Routine {
 public:
  CpuFourier(const std::vector<Sweep>& sweeps, const Dialect& dialect,
             const BuildContext& build_context) {
    std::string source;
    for (const Sweep& sweep : sweeps) {
      SweepWriter writer(sweep, dialect, build_context.target);
      source += writer.write(fmt::format("sweep{}", steps_.size()));
      steps_.push_back(
          {{{}, {writer.work_items()}, {1}}, roots_of_unity(sweep.length, build_context)});
    }
    const cl::Program program = build_context.build(source);
    for (std::size_t k = 0; k < steps_.size(); ++k)
      steps_[k].dispatch.kernel = cl::Kernel(program, fmt::format("sweep{}", k).c_str());
  }

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    for (Step& step : steps_)
      step.dispatch.enqueue(queue, {&step == steps_.data() ? inputs[0] : outputs[0], outputs[0],
                                    inputs.back(), step.roots});
  }

 private:
  struct Step {
    Dispatch dispatch;
    cl::Buffer roots;
  };

  static cl::Buffer roots_of_unity(std::int64_t n, const BuildContext& build_context) {
    Array roots = Array::zeros({n}, build_context.target.precision, Element::complex);
    for (std::int64_t k = 0; k < n; ++k)
      roots.set(k, std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) /
                                       static_cast<double>(n)));
    return {build_context.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, roots.bytes().size(),
            roots.bytes().data()};
  }

  std::vector<Step> steps_;
};

}  // namespace

std::unique_ptr<Routine> make_cpu_fourier(const FourierLayout& layout,
                                          const BuildContext& build_context) {
  const optimizer::Target& target = build_context.target;
  if (target.schedule_kind != optimizer::ScheduleKind::cpu ||
      !std::ranges::all_of(layout.lengths, ir::is_smooth))
    return nullptr;
  // Four arrays of vectors must fit in local memory. A single line has no neighbours with which to
  // share a vector.
  const std::int64_t max_lanes =
      target.local_bytes / (4 * std::ranges::max(layout.lengths) * target.real_bytes());
  if (max_lanes == 0) return nullptr;
  const std::int64_t lanes =
      layout.rows() == 1
          ? 1
          : std::min({target.vector_width, std::int64_t{8},
                      static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(max_lanes))});
  return std::make_unique<CpuFourier>(sweeps_for(layout), Dialect{target.precision, lanes},
                                      build_context);
}

}  // namespace pinion::opencl
