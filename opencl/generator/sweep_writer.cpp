// A work-group takes some lanes through all iterations. On a GPU, all its work-items move tiles of
// lanes and iterations between memory and local memory, in whichever order memory has them, while a
// few compute. On a CPU, one work-item computes its lanes side by side.
#include "opencl/generator/sweep_writer.hpp"

#include <algorithm>

#include "core/ir/rewrite.hpp"
#include "opencl/generator/expressions.hpp"
#include "opencl/generator/preamble.hpp"

namespace pinion::opencl {
namespace {

/// An access, as offsets in a buffer.
struct SweepAddress {
  std::string buffer;
  std::int64_t first = 0;
  /// One stride for each axis of the lanes.
  Shape strides{};
  std::int64_t per_iteration = 0;

  bool has_lanes() const { return std::ranges::count(strides, 0) < std::ssize(strides); }
  /// Whether the iterations lie closer together in memory than the lanes do.
  bool runs_along_rows() const {
    return !has_lanes() || std::abs(per_iteration) < std::abs(strides.back());
  }
};

class SweepWriter {
 public:
  SweepWriter(const ir::Call& call, const optimizer::Target& target, std::int64_t max_items)
      : call_(call),
        sweep_(std::get<ir::Sweep>(call.what)),
        target_(target),
        max_items_(max_items) {
    for (const auto& read : sweep_.reads) reads_.push_back(address_of(read, input(read.operand)));
    for (const auto& write : sweep_.writes)
      writes_.push_back(address_of(write, output(writes_.size())));
    const auto is_small = [&](const FieldType& type) {
      return element_count(target.padded(type.shape)) < 1 << 30;
    };
    index_ = is_gpu() && std::ranges::all_of(call.inputs, is_small) ? "int" : "long";
  }

  SweepSource write() {
    is_gpu() ? choose_tile() : choose_width();
    source_.groups = ceil_div(lanes_, width_);
    code_.line("// {} iterations of the lanes {}, {} to a group.", sweep_.count,
               to_string(sweep_.lanes), width_);
    code_.line("{} sweep(", kernel_keywords(source_.group_items));
    for (std::size_t k = 0; k < call_.inputs.size(); ++k)
      code_.line("    global const {}* restrict {},", real_, input(k));
    for (std::size_t k = 0; k < call_.outputs.size(); ++k)
      code_.line("    global {}* restrict {},", real_, output(k));
    code_.open("    const long first)");
    code_.line("const {0} item = get_local_id(0), begin = ({0})get_group_id(0) * {1};", index_,
               width_);
    for (std::size_t k = 0; k < writes_.size(); ++k) copy_other_rows(k);
    is_gpu() ? write_for_gpu() : write_for_cpu();
    code_.close();
    source_.text = preamble(target_, code_.text()) + code_.text();
    return std::move(source_);
  }

 private:
  static std::string input(std::size_t k) { return fmt::format("in{}", k); }
  static std::string output(std::size_t k) { return fmt::format("out{}", k); }
  bool is_gpu() const { return target_.schedule_kind == optimizer::ScheduleKind::gpu; }

  SweepAddress address_of(const Shape& shape, const ir::Indices& indices,
                          std::string buffer) const {
    const Shape stored = target_.padded(shape);
    SweepAddress address{.buffer = std::move(buffer), .strides = Shape(sweep_.lanes.size())};
    std::int64_t stride = 1;
    for (std::size_t axis = stored.size(); axis-- > 0; stride *= stored[axis]) {
      address.first += stride * indices[axis].offset;
      address.per_iteration += stride * indices[axis].scales.back();
      for (std::size_t k = 0; k < address.strides.size(); ++k)
        address.strides[k] += stride * indices[axis].scales[k];
    }
    return address;
  }
  SweepAddress address_of(const ir::Sweep::Access& access, std::string buffer) const {
    return address_of(call_.inputs[access.operand].shape, access.indices, std::move(buffer));
  }

  /// Returns the element for a lane, which is counted in C order, and an iteration.
  std::string element(const SweepAddress& address, const std::string& lane,
                      const std::string& iteration = "0") const {
    std::string offset =
        fmt::format("{} + ({})({}) * {}", address.first, index_, iteration, address.per_iteration);
    std::int64_t faster = 1;
    for (std::size_t axis = address.strides.size(); axis-- > 0; faster *= sweep_.lanes[axis]) {
      if (address.strides[axis] == 0) continue;
      offset += fmt::format(" + ({}) / {}{} * {}", lane, faster,
                            axis == 0 ? "" : fmt::format(" % {}", sweep_.lanes[axis]),
                            address.strides[axis]);
    }
    return fmt::format("{}[{}]", address.buffer, offset);
  }

  /// Copies the rows of a result that no iteration writes, if the lanes cover them. If not, the
  /// whole operand is copied beforehand.
  void copy_other_rows(std::size_t k) {
    ir::Sweep::Access access = sweep_.writes[k];
    const Shape& shape = call_.inputs[access.operand].shape;
    const auto advances = [](const ir::Index& index) { return index.scales.back() != 0; };
    ir::Index& along = *std::ranges::find_if(access.indices, advances);
    const std::int64_t row = writes_[k].has_lanes() ? lanes_ : 1;
    constexpr std::int64_t max_other_rows = 16;
    if (std::abs(along.scales.back()) != 1 || row * along.extent != element_count(shape) ||
        along.extent - sweep_.count > max_other_rows)
      return source_.copied.push_back(k);
    if (along.extent == sweep_.count) return;
    const std::int64_t lowest = along.range(joined(sweep_.lanes, {sweep_.count})).low;
    along.offset = 0;
    along.scales.back() = 1;
    code_.open(
        fmt::format("for ({0} lane = begin + item; lane < min(begin + {1}, ({0}){2}); lane += {3})",
                    index_, width_, row, source_.group_items));
    code_.open(fmt::format("for ({} k = 0; k < {}; ++k)", index_, along.extent - sweep_.count));
    const std::string other = fmt::format("k < {} ? k : k + {}", lowest, sweep_.count);
    code_.line("{} = {};", element(address_of(access, output(k)), "lane", other),
               element(address_of(access, input(access.operand)), "lane", other));
    code_.close();
    code_.close();
  }

  /// Writes one iteration of one lane, given the text of each input. Returns that of each root.
  std::vector<std::string> write_body(const std::vector<std::string>& inputs) {
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const std::string& text : inputs)
      names.push_back(code_.variable("const " + real_, "x", text));
    const optimizer::Kernel kernel{.graph = sweep_.body->graph,
                                   .outputs = sweep_.body->roots,
                                   .by_value = std::vector(inputs.size(), true)};
    optimizer::Pipeline pipeline;
    pipeline.prologue = needed_by(kernel.graph, kernel.outputs);
    Addressing addressing(code_, dialect_, target_, index_);
    Expressions expressions(code_, dialect_, addressing, kernel, pipeline, target_, names);
    expressions.write_prologue();
    std::vector<std::string> results;
    for (ir::NodeId root : kernel.outputs) results.push_back(expressions.uniform(root).text);
    return results;
  }

  /// `slot` follows the name of each carried number, to pick a lane's.
  void load_initial(const std::string& slot, const std::string& lane) {
    for (std::size_t k = 0; k < sweep_.initial.size(); ++k)
      code_.line("carried{}{} = {};", k, slot,
                 element(address_of(sweep_.initial[k], input(sweep_.initial[k].operand)), lane));
  }

  /// Writes an iteration, whose reads have these texts, and returns the values to write.
  std::vector<std::string> iterate(const std::string& slot, const std::vector<std::string>& reads) {
    std::vector<std::string> inputs;
    for (std::size_t k = 0; k < sweep_.initial.size(); ++k)
      inputs.push_back(fmt::format("carried{}{}", k, slot));
    inputs.insert(inputs.end(), reads.begin(), reads.end());
    const std::vector<std::string> results = write_body(inputs);
    for (std::size_t k = 0; k < sweep_.initial.size(); ++k)
      code_.line("{} = {};", inputs[k], results[k]);
    return {results.begin() + std::ssize(sweep_.initial), results.end()};
  }

  void store_finals(const std::string& slot, const std::string& lane) {
    ir::Indices own = ir::identity_indices(joined(sweep_.lanes, {1}));
    own.pop_back();
    for (std::size_t k = 0; k < sweep_.finals.size(); ++k)
      code_.line("{} = carried{}{};",
                 element(address_of(sweep_.lanes, own, output(writes_.size() + k)), lane),
                 sweep_.finals[k], slot);
  }

  /// Rows that lie along the iterations are separate streams, of which a CPU can follow only a few.
  void choose_width() {
    const auto is_stream = [](const SweepAddress& address) {
      return address.has_lanes() && address.per_iteration != 0 && address.runs_along_rows();
    };
    const bool has_streams =
        std::ranges::any_of(reads_, is_stream) || std::ranges::any_of(writes_, is_stream);
    const std::int64_t fair =
        round_up(ceil_div(lanes_, target_.compute_units), optimizer::max_lanes);
    width_ = std::min(lanes_, has_streams ? 4 : std::min<std::int64_t>(fair, 1024));
  }

  void write_for_cpu() {
    for (std::size_t k = 0; k < sweep_.initial.size(); ++k)
      code_.line("{} carried{}[{}];", real_, k, width_);
    const std::string each_lane =
        lanes_ % width_ == 0
            ? fmt::format("for (long k = 0; k < {}; ++k)", width_)
            : fmt::format("for (long k = 0; k < min({}L, {} - begin); ++k)", width_, lanes_);
    code_.open(each_lane);
    load_initial("[k]", "begin + k");
    code_.close();
    code_.open(fmt::format("for (long time = 0; time < {}; ++time)", sweep_.count));
    code_.open(each_lane);
    std::vector<std::string> reads;
    for (const SweepAddress& read : reads_) reads.push_back(element(read, "begin + k", "time"));
    const std::vector<std::string> values = iterate("[k]", reads);
    for (std::size_t k = 0; k < writes_.size(); ++k)
      code_.line("{}{} = {};", writes_[k].has_lanes() ? "" : "if (begin + k == 0) ",
                 element(writes_[k], "begin + k", "time"), values[k]);
    code_.close();
    code_.close();
    code_.open(each_lane);
    store_finals("[k]", "begin + k");
    code_.close();
  }

  /// Few lanes to a group give every compute unit some, and long tiles keep memory busy.
  void choose_tile() {
    const auto floor_of = [](std::int64_t n) {
      return static_cast<std::int64_t>(
          std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(n, 1))));
    };
    const std::int64_t items = source_.group_items =
        floor_of(std::min<std::int64_t>(max_items_, 256));
    width_ = std::min({items, floor_of(2 * lanes_ - 1),
                       std::max<std::int64_t>(32, floor_of(lanes_ / (8 * target_.compute_units)))});
    const auto bytes = [&] {
      std::int64_t reals = 0;
      for (const auto* addresses : {&reads_, &writes_}) {
        for (const SweepAddress& address : *addresses)
          reals += address.per_iteration == 0 ? 0 : lanes_of(address) * (length_ + 1);
      }
      return reals * target_.real_bytes();
    };
    length_ = std::min({floor_of(2 * sweep_.count - 1), 16 * items / width_, std::int64_t{256}});
    while (bytes() > target_.local_bytes - 256 && width_ * length_ > 1)
      (length_ > 8 || width_ == 1 ? length_ : width_) /= 2;
  }

  std::int64_t lanes_of(const SweepAddress& address) const {
    return address.has_lanes() ? width_ : 1;
  }
  std::int64_t cells_per_item(const SweepAddress& address) const {
    return ceil_div(lanes_of(address) * length_, source_.group_items);
  }

  /// Opens a loop over a work-item's cells of a tile, each of which has a `lane` and a `step`.
  void open_cells(const SweepAddress& address) {
    code_.line("#pragma unroll");
    code_.open(fmt::format("for (int k = 0; k < {}; ++k)", cells_per_item(address)));
    code_.line("const int cell = item + k * {};", source_.group_items);
    if (address.runs_along_rows()) {
      code_.line("const int lane = cell / {0}, step = cell % {0};", length_);
    } else {
      code_.line("const int lane = cell % {0}, step = cell / {0};", width_);
    }
    const bool has_spare_items = lanes_of(address) * length_ < source_.group_items;
    code_.open(has_spare_items ? fmt::format("if (cell < {})", lanes_of(address) * length_) : "");
  }

  void close_cells() {
    code_.close();
    code_.close();
  }

  /// Reads a tile into hardware registers. Cells past the last lane or iteration repeat that one.
  void fetch_tile(const std::string& start) {
    for (std::size_t k = 0; k < reads_.size(); ++k) {
      if (reads_[k].per_iteration == 0) continue;
      open_cells(reads_[k]);
      code_.line("fetched{}[k] = {};", k,
                 element(reads_[k], clamped_lane("lane"),
                         fmt::format("min({} + step, ({}){})", start, index_, sweep_.count - 1)));
      close_cells();
    }
  }

  std::string clamped_lane(const std::string& lane) const {
    return lanes_ % width_ == 0 ? "begin + " + lane
                                : fmt::format("min(begin + {}, ({}){})", lane, index_, lanes_ - 1);
  }

  std::string in_tile(const char* array, std::size_t k, const SweepAddress& address,
                      const char* lane) const {
    return fmt::format("{}{}[{} * {} + step]", array, k, address.has_lanes() ? lane : "0",
                       length_ + 1);
  }

  void compute_tile(const std::string& count) {
    std::vector<std::string> reads;
    for (std::size_t k = 0; k < reads_.size(); ++k)
      reads.push_back(reads_[k].per_iteration == 0 ? fmt::format("fixed{}", k)
                                                   : in_tile("read", k, reads_[k], "item"));
    code_.line("#pragma unroll {}", sweep_.body->graph.size() > 64 ? 2 : 16);
    code_.open(fmt::format("for (int step = 0; step < {}; ++step)", count));
    code_.line("const long time = start + step;");
    const std::vector<std::string> values = iterate("", reads);
    for (std::size_t k = 0; k < writes_.size(); ++k)
      code_.line("{}{} = {};", writes_[k].has_lanes() ? "" : "if (item == 0) ",
                 in_tile("written", k, writes_[k], "item"), values[k]);
    code_.close();
  }

  void declare_tiles() {
    for (std::size_t k = 0; k < reads_.size(); ++k) {
      if (reads_[k].per_iteration == 0) {
        code_.line("const {} fixed{} = {};", real_, k, element(reads_[k], "own"));
        continue;
      }
      code_.line("local {} read{}[{}];", real_, k, lanes_of(reads_[k]) * (length_ + 1));
      code_.line("{} fetched{}[{}];", real_, k, cells_per_item(reads_[k]));
    }
    for (std::size_t k = 0; k < writes_.size(); ++k)
      code_.line("local {} written{}[{}];", real_, k, lanes_of(writes_[k]) * (length_ + 1));
    for (std::size_t k = 0; k < sweep_.initial.size(); ++k) code_.line("{} carried{};", real_, k);
  }

  void write_for_gpu() {
    code_.line("const {} own = {};", index_, clamped_lane(fmt::format("item % {}", width_)));
    declare_tiles();
    load_initial("", "own");
    fetch_tile(fmt::format("({})0", index_));
    code_.open(
        fmt::format("for ({} start = 0; start < {}; start += {})", index_, sweep_.count, length_));
    for (std::size_t k = 0; k < reads_.size(); ++k) {
      if (reads_[k].per_iteration == 0) continue;
      open_cells(reads_[k]);
      code_.line("{} = fetched{}[k];", in_tile("read", k, reads_[k], "lane"), k);
      close_cells();
    }
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    fetch_tile(fmt::format("start + {}", length_));
    code_.open(fmt::format("if (item < {})", width_));
    compute_tile(fmt::format("min(({}){}, {} - start)", index_, length_, sweep_.count));
    code_.close();
    code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
    for (std::size_t k = 0; k < writes_.size(); ++k) {
      open_cells(writes_[k]);
      code_.line("if (begin + lane < {} && start + step < {})", writes_[k].has_lanes() ? lanes_ : 1,
                 sweep_.count);
      code_.line("  {} = {};", element(writes_[k], "begin + lane", "start + step"),
                 in_tile("written", k, writes_[k], "lane"));
      close_cells();
    }
    code_.close();
    code_.open(fmt::format("if (item < {} && begin + item < {})", width_, lanes_));
    store_finals("", "own");
    code_.close();
    // PoCL sends all work-items the same way through branches that follow the last barrier.
    if (target_.is_cpu()) code_.line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  const ir::Call& call_;
  const ir::Sweep& sweep_;
  const optimizer::Target& target_;
  std::int64_t max_items_;
  const Dialect dialect_{target_.precision, 1};
  const std::string real_ = dialect_.real();
  const std::int64_t lanes_ = element_count(sweep_.lanes);
  std::string index_;
  std::vector<SweepAddress> reads_;
  std::vector<SweepAddress> writes_;
  /// The lanes of a group, and on a GPU the iterations of a tile.
  std::int64_t width_ = 1;
  std::int64_t length_ = 1;
  SweepSource source_;
  Code code_;
};

}  // namespace

SweepSource write_sweep(const ir::Call& call, const optimizer::Target& target,
                        std::int64_t max_items) {
  return SweepWriter(call, target, max_items).write();
}

}  // namespace pinion::opencl
