// The two routines that sort: the median, and sums in a fixed order.
#include "core/fields/planes.hpp"
#include "core/support/messages.hpp"
#include "opencl/routines/routine.hpp"

namespace pinion::opencl {
namespace {

/// Merges runs of keys in pairs. Each key finds its own place, by its rank in the other run.
constexpr std::string_view merge_source = R"(
kernel void merge(global const ulong* from, global ulong* to, const long run) {
  const long i = get_global_id(0), pair = i & ~(2 * run - 1);
  if (i >= POINTS) return;
  const bool is_left = (i & run) == 0;
  const ulong key = from[i];
  const long first = is_left ? min(pair + run, POINTS) : pair;
  long low = first, high = min(pair + (is_left ? 2 * run : run), POINTS);
  while (low < high) {
    const long middle = (low + high) / 2;
    if (from[middle] < key || (!is_left && from[middle] == key)) low = middle + 1; else high = middle;
  }
  to[pair + (i & (run - 1)) + low - first] = key;
}
)";

/// Keys are the bits of the reals, changed so that they rise with them. NaN comes last.
constexpr std::string_view median_source = R"(
#define SIGN ((bits)1 << (8 * sizeof(bits) - 1))

kernel void make_keys(global const real* x, global ulong* keys) {
  const long i = get_global_id(0);
  if (i >= POINTS) return;
  const real value = x[POINT(i)];
  const bits raw = AS_BITS(value);
  keys[i] = value != value ? ULONG_MAX : raw & SIGN ? (bits)~raw : raw | SIGN;
}

static real value_of(ulong key) { return AS_REAL((bits)(key & SIGN ? key ^ SIGN : ~key)); }

kernel void pick(global const ulong* keys, global real* median) {
  if (get_global_id(0) > 0) return;
  const real low = value_of(keys[(POINTS - 1) / 2]), high = value_of(keys[POINTS / 2]);
  median[0] = keys[POINTS - 1] == ULONG_MAX ? NAN : low == high ? low : low / 2 + high / 2;
}
)";

/// A key is a cell and then a point, so the points of each cell lie together and in order.
constexpr std::string_view accumulate_source = R"(
static long step_in(long cell, real position, long extent) {
  return cell >= 0 && position >= 0 && position < extent ? cell * extent + (long)position : -1;
}

kernel void make_keys(POSITIONS global ulong* keys) {
  const long i = get_global_id(0);
  if (i >= POINTS) return;
  const long cell = CELL_OF_POINT;
  keys[i] = cell < 0 ? ULONG_MAX : (ulong)cell << 32 | i;
}

kernel void find_starts(global const ulong* keys, global uint* starts) {
  const long cell = get_global_id(0);
  if (cell > CELLS) return;
  long low = 0, high = POINTS;
  while (low < high) {
    const long middle = (low + high) / 2;
    if (keys[middle] >> 32 < cell) low = middle + 1; else high = middle;
  }
  starts[cell] = low;
}

kernel void add_up(global const ulong* keys, global const uint* starts, global const real* values,
                   global real* sums) {
  const long cell = get_global_id(0);
  if (cell >= CELLS) return;
  for (long layer = 0; layer < LAYERS; ++layer) {
    real sum = 0, lost = 0;
    for (long k = starts[cell]; k < starts[cell + 1]; ++k) {
      if (KEEPS_LAST) {
        sum = values[POINT(layer * POINTS + (long)(uint)keys[starts[cell + 1] - 1])];
        break;
      }
      const real term = values[POINT(layer * POINTS + (long)(uint)keys[k])] - lost, next = sum + term;
      lost = isfinite(next) ? (next - sum) - term : 0;
      sum = next;
    }
    sums[CELL(layer * CELLS + cell)] = sum;
  }
}
)";

/// Returns macros for the number of a shape's points, and for the offset of point i in a buffer.
std::string layout_macros(std::string_view name, const Shape& shape,
                          const optimizer::Target& target) {
  const std::int64_t row = shape.empty() ? 1 : shape.back();
  return fmt::format("#define {0}S {1}L\n#define {0}(i) ((i) / {2} * {3} + (i) % {2})\n", name,
                     element_count(shape), row, round_up(row, target.lanes(shape)));
}

class Sorting : public Routine {
 protected:
  Sorting(const ir::Call& call, const std::string& source, const BuildContext& build_context)
      : points_(call.inputs[0].points()),
        device_(build_context.device),
        program_(
            build_context.build(layout_macros("POINT", call.inputs[0].shape, build_context.target) +
                                source + std::string(merge_source))),
        keys_(build_context.context, CL_MEM_READ_WRITE, points_ * sizeof(cl_ulong)),
        spare_(build_context.context, CL_MEM_READ_WRITE, points_ * sizeof(cl_ulong)) {}

  Dispatch over(std::int64_t count, const char* name) const {
    return dispatch_over(cl::Kernel(program_, name), device_, count, 128);
  }

  const cl::Buffer& sorted_keys(const cl::CommandQueue& queue, const BufferList& sources) {
    make_keys_.enqueue(queue, concatenated(sources, {keys_}));
    for (std::int64_t run = 1; run < points_; run *= 2, std::swap(keys_, spare_))
      merge_.enqueue(queue, {keys_, spare_}, {run});
    return keys_;
  }

 private:
  std::int64_t points_;
  cl::Device device_;
  cl::Program program_;
  cl::Buffer keys_;
  cl::Buffer spare_;
  Dispatch make_keys_ = over(points_, "make_keys");
  Dispatch merge_ = over(points_, "merge");
};

class Median final : public Sorting {
 public:
  Median(const ir::Call& call, const BuildContext& build_context)
      : Sorting(call, source(build_context.target.precision), build_context) {}

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    pick_.enqueue(queue, {sorted_keys(queue, inputs), outputs[0]});
  }

 private:
  static std::string source(Precision precision) {
    const bool is_single = precision == Precision::f32;
    return fmt::format("typedef {0} bits;\n#define AS_BITS as_{0}\n#define AS_REAL as_{1}\n{2}",
                       is_single ? "uint" : "ulong", is_single ? "float" : "double", median_source);
  }

  Dispatch pick_ = over(1, "pick");
};

class Accumulation final : public Sorting {
 public:
  Accumulation(const ir::Call& call, const BuildContext& build_context)
      : Sorting(call, source(call, build_context.target), build_context),
        rank_(call.outputs[0].shape.size()),
        cells_(call.outputs[0].points()),
        starts_(build_context.context, CL_MEM_READ_WRITE, (cells_ + 1) * sizeof(cl_uint)) {}

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    const cl::Buffer& keys =
        sorted_keys(queue, {inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(rank_)});
    find_starts_.enqueue(queue, {keys, starts_});
    for (std::size_t plane = 0; plane < outputs.size(); ++plane)
      add_up_.enqueue(queue, {keys, starts_, inputs[rank_ + plane], outputs[plane]});
  }

 private:
  static std::string source(const ir::Call& call, const optimizer::Target& target) {
    const FieldType& sums = call.outputs[0];
    std::string positions;
    std::string cell = "0";
    for (std::size_t axis = 0; axis < sums.shape.size(); ++axis) {
      positions += fmt::format("global const real* axis{}, ", axis);
      cell = fmt::format("step_in({}, axis{}[POINT(i)], {})", cell, axis, sums.shape[axis]);
    }
    return fmt::format(
        "{}#define POSITIONS {}\n#define CELL_OF_POINT {}\n#define LAYERS {}\n#define KEEPS_LAST "
        "{:d}\n{}",
        layout_macros("CELL", sums.shape, target), positions, cell,
        is_packed(sums) ? sums.components() : 1, std::get<ir::Accumulate>(call.what).keeps_last,
        accumulate_source);
  }

  std::size_t rank_;
  std::int64_t cells_;
  cl::Buffer starts_;
  Dispatch find_starts_ = over(cells_ + 1, "find_starts");
  Dispatch add_up_ = over(cells_, "add_up");
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ir::Median& /*what*/, const ir::Call& call,
                                      const BuildContext& build_context) {
  auto routine = std::make_unique<Median>(call, build_context);
  build_context.warm_up(*routine, call);
  return routine;
}

std::unique_ptr<Routine> make_routine(const ir::Accumulate& /*what*/, const ir::Call& call,
                                      const BuildContext& build_context) {
  auto routine = std::make_unique<Accumulation>(call, build_context);
  build_context.warm_up(*routine, call);
  return routine;
}

}  // namespace pinion::opencl
