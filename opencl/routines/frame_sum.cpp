// A work-item keeps a vector of points in registers for each of several output planes, so that
// every value it reads serves all of them. On a GPU the weights pass through local memory.
#include "core/fields/planes.hpp"
#include "opencl/generator/site.hpp"
#include "opencl/routines/routine.hpp"

namespace pinion::opencl {
namespace {

using optimizer::ScheduleKind;

class FrameSumWriter {
 public:
  FrameSumWriter(const ir::FrameSum& sum, const ir::Call& call, const optimizer::Target& target)
      : sum_(sum),
        images_(call.inputs[0]),
        filters_(call.inputs[1]),
        result_(call.outputs[0]),
        target_(target) {}

  std::size_t group_size() const {
    return is_gpu_ ? std::min<std::int64_t>(target_.max_group_items, 128) : 1;
  }
  cl::NDRange global_size() const {
    return {
        static_cast<std::size_t>(round_up(work_items_, static_cast<std::int64_t>(group_size()))),
        static_cast<std::size_t>(ceil_div(outputs_, planes_))};
  }

  std::string write() {
    write_signature();
    locate();
    for (std::int64_t plane = 0; plane < planes_; ++plane)
      totals_.push_back(code_.variable(dialect_.vector(), "total", "0"));
    code_.open(fmt::format("for (int start = 0; start < {}; start += {})", channels_, chunk_));
    if (is_gpu_) stage_weights();
    code_.open(fmt::format("for (int channel = start; channel < min(start + {}, {}); ++channel)",
                           chunk_, channels_));
    code_.line("global const real* image = {};",
               plane_of("x", images_, fmt::format("number * {} + channel", channels_)));
    if (element_count(filters_.shape) <= 25) code_.line("#pragma unroll");
    code_.open(fmt::format("for (int tap = 0; tap < {}; ++tap)", filters_.shape[0]));
    add_row_of_taps();
    for (int loop = 0; loop < 3; ++loop) code_.close();
    store();
    code_.close();
    return code_.text();
  }

 private:
  void write_signature() {
    code_.line("{} frame_sum(", kernel_keywords(static_cast<std::int64_t>(group_size())));
    const auto each_operand = [&](const auto& write) {
      write("x", images_, "const ");
      write("w", filters_, "const ");
      write("y", result_, "");
    };
    each_operand([&](std::string_view name, const FieldType& type, std::string_view access) {
      for (std::size_t k = 0; k < plane_count(type); ++k)
        code_.line("    global {}real* restrict {}{},", access, name, k);
    });
    code_.open("    const long first)");
    each_operand([&](std::string_view name, const FieldType& type, std::string_view access) {
      std::vector<std::string> planes;
      while (planes.size() < plane_count(type))
        planes.push_back(fmt::format("{}{}", name, planes.size()));
      if (!is_packed(type))
        code_.line("global {}real* const {}[] = {{{}}};", access, name, fmt::join(planes, ", "));
    });
    if (is_gpu_)
      code_.line("local real weights[{}] __attribute__((aligned(64)));", chunk_ * taps_ * planes_);
  }

  std::string plane_of(std::string_view name, const FieldType& type,
                       const std::string& number) const {
    if (!is_packed(type)) return fmt::format("{}[{}]", name, number);
    return fmt::format("({}0 + (long)({}) * {})", name, number,
                       element_count(target_.padded(type.shape)));
  }

  /// Returns the code for the position read on an axis, and for a test that it is inside the image.
  /// The test is "true" if the position is always inside, or a border rule covers it.
  std::pair<std::string, std::string> source(std::size_t axis, const std::string& point,
                                             const Position& tap, std::int64_t last_point) {
    const ir::Index& read = sum_.reads[axis];
    const std::string raw = addressing_.name(
        "i", fmt::format("{} * {} + {}", read.scales[0], point, plus(tap.text, read.offset)));
    const ir::Interval range{tap.range.low + read.offset,
                             read.scales[0] * last_point + tap.range.high + read.offset};
    std::vector<std::string> tests;
    if (range.low < 0 && read.low == ir::Edge::any) tests.push_back(raw + " >= 0");
    if (range.high >= read.extent && read.high == ir::Edge::any)
      tests.push_back(fmt::format("{} < {}", raw, read.extent));
    return {addressing_.resolve({raw, range}, read).text,
            tests.empty() ? "true"
                          : code_.let("bool", "inside", fmt::to_string(fmt::join(tests, " && ")))};
  }

  void locate() {
    const std::string& index = addressing_.index_type();
    code_.line("const {0} place = min(({0})get_global_id(0), ({0}){1});", index, work_items_ - 1);
    code_.line("const {} column = place % {} * {}, row = place / {} % {}, number = place / {};",
               index, vectors_, dialect_.lanes, vectors_, result_.shape[0],
               vectors_ * result_.shape[0]);
    code_.line("const int block = get_group_id(1) * {};", planes_);
    const std::int64_t span = (dialect_.lanes - 1) * stride_ + filters_.shape[1];
    for (std::int64_t k = 0; k < span; ++k)
      columns_.push_back(
          source(1, "column", {fmt::to_string(k), {k, k}}, (vectors_ - 1) * dialect_.lanes));
  }

  std::string weight(const std::string& output, const std::string& channel, const std::string& row,
                     const std::string& column) const {
    const std::string filter = fmt::format(
        "{} * {} + {} * {}",
        outputs_ % planes_ == 0 ? fmt::format("(block + {})", output)
                                : fmt::format("min(block + {}, {})", output, outputs_ - 1),
        sum_.per_output, channel, sum_.per_channel);
    const auto oriented = [&](const std::string& tap, std::int64_t length) {
      return sum_.flips ? fmt::format("({} - {})", length - 1, tap) : tap;
    };
    return fmt::format("{}[{} * {} + {}]", plane_of("w", filters_, filter),
                       oriented(row, filters_.shape[0]), target_.padded(filters_.shape)[1],
                       oriented(column, filters_.shape[1]));
  }

  void stage_weights() {
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    code_.open(fmt::format("for (int k = get_local_id(0); k < {}; k += {})",
                           chunk_ * taps_ * planes_, group_size()));
    code_.line("const int channel = min(start + k / {}, {}), tap = k / {} % {};", taps_ * planes_,
               channels_ - 1, planes_, taps_);
    code_.line("weights[k] = {};", weight(fmt::format("k % {}", planes_), "channel",
                                          fmt::format("tap / {}", filters_.shape[1]),
                                          fmt::format("tap % {}", filters_.shape[1])));
    code_.close();
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  void add_row_of_taps() {
    const auto [row, is_inside] =
        source(0, "row", {"tap", {0, filters_.shape[0] - 1}}, result_.shape[0] - 1);
    code_.line("global const real* line = image + {} * {};", row, target_.padded(images_.shape)[1]);
    // A CPU reads whole vectors: everywhere if the border is zero, and otherwise away from the
    // edges.
    const bool has_shortcut = !is_gpu_ && stride_ == 1 && dialect_.lanes > 1;
    const ir::Index& along = sum_.reads[1];
    if (has_shortcut && along.low == ir::Edge::any && along.high == ir::Edge::any &&
        target_.lanes(images_.shape) == dialect_.lanes)
      return add_products([&, &is_inside = is_inside](std::int64_t tap) {
        return shifted(along.offset + tap, is_inside);
      });
    if (has_shortcut) {
      const std::string left = plus("column", sum_.reads[1].offset);
      code_.open(fmt::format("if ({} && {} >= 0 && {} <= {})", is_inside, left, left,
                             images_.shape[1] - std::ssize(columns_)));
      add_products([&](std::int64_t tap) {
        return fmt::format("vload{}(0, line + {} + {})", dialect_.lanes, left, tap);
      });
      code_.otherwise();
    }
    add_products([&, &is_inside = is_inside](std::int64_t tap) {
      std::vector<std::string> lanes;
      for (std::int64_t lane = 0; lane < dialect_.lanes; ++lane) {
        const auto& [column, has_column] = columns_[lane * stride_ + tap];
        lanes.push_back(code_.let(
            "real", "cell", fmt::format("{} && {} ? line[{}] : 0", is_inside, has_column, column)));
      }
      return dialect_.pack(lanes);
    });
    if (has_shortcut) code_.close();
  }

  /// Returns the vector that lies `shift` cells along the line, from the aligned vectors that it
  /// overlaps. Cells outside the image are 0.
  std::string shifted(std::int64_t shift, const std::string& has_line) {
    const std::int64_t lanes = dialect_.lanes;
    std::vector<std::string> counting;
    while (std::ssize(counting) < lanes) counting.push_back(fmt::to_string(counting.size()));
    std::vector<std::string> cells;
    for (std::int64_t cell = shift; cell < shift + lanes; ++cell) {
      const std::string start = plus("column", floor_div(cell, lanes) * lanes);
      const std::string columns =
          fmt::format("({0})({1}) + ({0})({2})", dialect_.mask(), start, fmt::join(counting, ", "));
      const std::string inside = code_.let(
          dialect_.mask(), "inside",
          fmt::format("({0} >= 0) & ({0} < ({1} ? {2} : 0))", columns, has_line, images_.shape[1]));
      const std::string pointer =
          fmt::format("line + clamp({}, 0L, {}L)", start, target_.padded(images_.shape)[1] - lanes);
      const std::string aligned = code_.let(
          dialect_.vector(), "aligned",
          fmt::format("{} ? {} : ({})(0)", inside,
                      dialect_.vector_at("global const", pointer, true), dialect_.vector()));
      cells.push_back(dialect_.lane(aligned, floor_mod(cell, lanes)));
    }
    return dialect_.pack(cells);
  }

  void add_products(const std::function<std::string(std::int64_t)>& read) {
    for (std::int64_t tap = 0; tap < filters_.shape[1]; ++tap) {
      const std::string values = code_.let(dialect_.vector(), "values", read(tap));
      for (std::int64_t plane = 0; plane < planes_; ++plane) {
        const std::string factor =
            is_gpu_ ? fmt::format("weights[((channel - start) * {} + tap * {}) * {} + {}]", taps_,
                                  filters_.shape[1], planes_, tap * planes_ + plane)
                    : weight(fmt::to_string(plane), "channel", "tap", fmt::to_string(tap));
        code_.line("{} = {};", totals_[plane],
                   multiply_add(target_, dialect_.pack({factor}), values, totals_[plane]));
      }
    }
  }

  void store() {
    code_.line("if (get_global_id(0) >= {}) return;", work_items_);
    for (std::int64_t plane = 0; plane < planes_; ++plane) {
      const std::string pointer = fmt::format(
          "{} + row * {} + column",
          plane_of("y", result_, fmt::format("number * {} + block + {}", outputs_, plane)),
          vectors_ * dialect_.lanes);
      code_.line("if (block + {} < {}) {} = {};", plane, outputs_,
                 dialect_.vector_at("global", pointer, true), totals_[plane]);
    }
  }

  /// Returns how many output planes a work-item computes: as many as its registers allow, in blocks
  /// that waste the fewest.
  std::int64_t planes_at_once() const {
    return ceil_div(
        outputs_,
        ceil_div(outputs_, is_gpu_ || target_.vector_width * target_.real_bytes() >= 64 ? 16 : 8));
  }

  std::string index_type() const {
    const double largest =
        std::max({static_cast<double>(work_items_), static_cast<double>(images_.points()),
                  static_cast<double>(result_.points())});
    return is_gpu_ && largest < 0x1p28 ? "int" : "long";
  }

  const ir::FrameSum& sum_;
  const FieldType& images_;
  const FieldType& filters_;
  const FieldType& result_;
  const optimizer::Target& target_;
  const bool is_gpu_ = target_.schedule_kind == ScheduleKind::gpu;
  const Dialect dialect_{target_.precision, target_.lanes(result_.shape)};
  const std::int64_t stride_ = sum_.reads[0].scales[0];
  const std::int64_t channels_ = images_.components() / sum_.batch;
  const std::int64_t outputs_ = result_.components() / sum_.batch;
  const std::int64_t planes_ = planes_at_once();
  const std::int64_t taps_ = filters_.points();
  /// The number of channels whose weights are in local memory at once.
  const std::int64_t chunk_ =
      is_gpu_ ? std::clamp<std::int64_t>((16 << 10) / (taps_ * planes_ * target_.real_bytes()), 1,
                                         channels_)
              : channels_;
  const std::int64_t vectors_ = ceil_div(result_.shape[1], dialect_.lanes);
  const std::int64_t work_items_ = sum_.batch * result_.shape[0] * vectors_;

  Code code_;
  Addressing addressing_{code_, dialect_, target_, index_type()};
  std::vector<std::pair<std::string, std::string>> columns_;
  std::vector<std::string> totals_;
};

class FrameSum final : public Routine {
 public:
  FrameSum(const ir::FrameSum& sum, const ir::Call& call, const BuildContext& build_context) {
    optimizer::Target target = build_context.target;
    do {
      FrameSumWriter writer(sum, call, target);
      dispatch_ = {cl::Kernel(build_context.build(writer.write()), "frame_sum"),
                   writer.global_size(),
                   {writer.group_size(), 1}};
      target.max_group_items = group_limit(dispatch_.kernel, build_context.device);
    } while (static_cast<std::int64_t>(dispatch_.local[0]) > target.max_group_items);
  }

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    dispatch_.enqueue(queue, concatenated(inputs, outputs), {0});
  }

 private:
  Dispatch dispatch_;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ir::FrameSum& what, const ir::Call& call,
                                      const BuildContext& build_context) {
  auto routine = std::make_unique<FrameSum>(what, call, build_context);
  build_context.warm_up(*routine, call);
  return routine;
}

}  // namespace pinion::opencl
