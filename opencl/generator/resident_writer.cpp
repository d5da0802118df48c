#include "opencl/generator/resident_writer.hpp"

#include <map>

#include "opencl/generator/kernel_writer.hpp"
#include "opencl/generator/launch_shape.hpp"

namespace pinion::opencl {
namespace {

using optimizer::RegisterId;
using optimizer::Task;

class ResidentWriter {
 public:
  ResidentWriter(const allocation::Plan& plan, allocation::PhaseId id,
                 const optimizer::ResidentKernel& kernel)
      : circuit_(plan.circuit),
        id_(id),
        phase_(circuit_.phases[id]),
        rotation_(plan.rotations[id]),
        kernel_(kernel),
        layout_(lay_out_resident(plan, id, kernel)) {}

  /// `written` has the local reals of each kernel whose function the program already holds.
  std::string write(std::map<std::uint32_t, std::int64_t>& written) {
    std::string functions;
    std::int64_t local_reals = 1;
    for (std::size_t k = 0; k < kernel_.tasks; ++k) {
      const std::uint32_t number = task(k).subject;
      if (task(k).bounds_loop()) {
        uses_local_memory_.push_back(false);
        continue;
      }
      if (!written.contains(number)) {
        const KernelSource part = write_part(number);
        functions += part.text + '\n';
        written[number] = part.local_reals;
      }
      uses_local_memory_.push_back(written[number] > 0);
      local_reals = std::max(local_reals, written[number]);
    }
    write_signature();
    code_.line("local {} local_memory[{}] __attribute__((aligned(64)));", real_, local_reals);
    code_.line("const int item = get_local_id(0);");
    code_.line("// The generated code needs a zero that the compiler cannot see.");
    code_.line("const long first = repeats >> 31;");
    find_members();
    if (layout_.may_fail) code_.line("if (repeats > 0 && failures[0] != 0) return;");
    code_.open(
        fmt::format("for (int repeat = 0; repeat < repeats; ++repeat, time += {})", phase_.steps));
    for (std::size_t k = 0; k < layout_.sample_offsets.size(); ++k) {
      code_.line("global {0}* const {1} = (global {0}*)(samples + offset + repeat * {2} + {3});",
                 real_, name_of(phase_.results[k]), layout_.sample_bytes,
                 layout_.sample_offsets[k]);
    }
    for (std::size_t k = 0; k < kernel_.tasks; ++k) write_task(k);
    if (phase_.repeats > 1) rotate_buffers();
    code_.close();
    code_.close();
    return functions + code_.text();
  }

 private:
  const Task& task(std::size_t k) const { return phase_.tasks[kernel_.first_task + k]; }
  static std::string name_of(RegisterId id) { return fmt::format("r{}", id); }

  std::string pointer_to(RegisterId id) const {
    return fmt::format(
        "global {}*",
        Dialect{circuit_.target.precision, 1}.of(circuit_.registers[id].format).scalar());
  }

  KernelSource write_part(std::uint32_t number) const {
    // Copies of a function would crowd each other out of the instruction cache.
    const auto is_use = [&](const Task& one) {
      return one.kind == Task::launch && one.subject == number;
    };
    const bool is_shared = std::ranges::count_if(phase_.tasks, is_use) > 1;
    return write_kernel(circuit_.kernels[number], circuit_.target,
                        is_shared ? KernelForm::shared_function : KernelForm::function);
  }

  void write_signature() {
    code_.line("{} {}(", kernel_keywords(kernel_.group_items),
               resident_entry_point(phase_, kernel_));
    for (RegisterId id : layout_.arguments)
      code_.line("    {} {},",
                 circuit_.registers[id].is_by_value ? "const " + real_ : pointer_to(id),
                 name_of(id));
    code_.line(
        "    global char* samples, const long offset, volatile global uint* counters, const int "
        "set,");
    code_.open(fmt::format("    long time, const int repeats{})",
                           layout_.may_fail ? ", global long* failures, const long step" : ""));
  }

  void wait_for_group() {
    if (kernel_.group_items > 1) code_.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
  }

  void find_members() {
    if (kernel_.groups == 1) return code_.line("const uint rank = 0, members = 1;");
    code_.line("local uint2 place;");
    code_.line("if (item == 0) place = join_groups(counters, set, {});", counter_words);
    wait_for_group();
    code_.line("const uint rank = place.x, members = place.y;");
    code_.line("if (rank >= members) return;");
    code_.line("uint arrivals = 0;");
  }

  void wait_for_all(bool skips_first = false) {
    if (kernel_.groups > 1)
      code_.line("if (item == 0{}) wait_for_groups(counters + set * {}, arrivals += members);",
                 skips_first ? " && repeat > 0" : "", counter_words);
    wait_for_group();
  }

  void write_task(std::size_t k) {
    code_.line("");
    if (task(k).kind == Task::repeat) return open_loop(k);
    if (task(k).kind == Task::end_repeat) return close_loop(circuit_.loops[task(k).subject]);
    if (layout_.waits[k]) wait_for_all(k == 0);
    write_call(k);
  }

  void open_loop(std::size_t k) {
    const std::uint32_t number = task(k).subject;
    const optimizer::Repeat& loop = circuit_.loops[number];
    const std::string& done = times_.emplace_back(fmt::format("iteration{}", number));
    std::string count = fmt::format("{}L", loop.count.value_or(circuit_.max_iterations + 1));
    if (loop.count_register) {
      if (layout_.waits[k]) wait_for_all();
      count = code_.let("long", "count",
                        fmt::format("(long)fmin(fmax(ceil({}), ({})0), ({})0x1p53)",
                                    value_of(*loop.count_register), real_, real_));
    }
    std::string left = count;
    for (const std::int64_t steps : loop.earlier) left += fmt::format(" % {}", steps);
    code_.line("bool is_swapped{} = false;", number);
    code_.open(fmt::format(
        "for (long {0} = {1} - {2}; {0} + {3} <= {1}; {0} += {3}, is_swapped{4} = !is_swapped{4})",
        done, count, left, loop.steps, number));
    if (layout_.waits[k]) wait_for_all();
    if (loop.condition) code_.line("if ({} == 0) break;", value_of(*loop.condition));
    if (loop.is_bounded()) return;
    code_.open(fmt::format("if ({} == {}L)", done, circuit_.max_iterations));
    code_.line(
        "if (item == 0 && rank == 0) failures[0] = {}, failures[1] = {}, failures[2] = step + "
        "repeat * {};",
        number + 1, id_, phase_.steps);
    code_.line("return;");
    code_.close();
  }

  /// The host cannot know how often the buffers were traded, so an odd count is undone by a copy.
  void close_loop(const optimizer::Repeat& loop) {
    swap_buffers(loop);
    code_.close();
    times_.pop_back();
    wait_for_all();
    code_.open(fmt::format("if (is_swapped{})", &loop - circuit_.loops.data()));
    for (const auto& [to, from] : loop.buffer_swaps) {
      code_.line("for (long i = rank * {0} + item; i < {1}; i += members * {0}) {2}[i] = {3}[i];",
                 kernel_.group_items,
                 element_count(circuit_.target.padded(circuit_.registers[to].shape)), name_of(from),
                 name_of(to));
    }
    swap_buffers(loop);
    wait_for_all();
    code_.close();
  }

  void swap_buffers(const optimizer::Repeat& loop) {
    for (const auto& [to, from] : loop.buffer_swaps)
      code_.line("{{ global {0}* const other = {1}; {1} = {2}; {2} = other; }}", real_, name_of(to),
                 name_of(from));
  }

  std::string value_of(RegisterId id) const {
    return name_of(id) + (circuit_.registers[id].is_by_value ? "" : "[0]");
  }

  void write_call(std::size_t k) {
    const optimizer::Kernel& part = circuit_.kernels[task(k).subject];
    std::vector<std::string> buffers;
    for (const auto* ids : {&task(k).reads, &task(k).writes})
      std::ranges::transform(*ids, std::back_inserter(buffers), name_of);
    const bool is_divided = layout_.tiles[k] > 1;
    if (is_divided)
      code_.open(
          fmt::format("for (uint group = rank; group < {}; group += members)", layout_.tiles[k]));
    // Spare work-items must reach a part's barriers too, so there they repeat the work of others.
    const std::int64_t items = group_size(part);
    const bool has_idle_items = items < kernel_.group_items && !uses_local_memory_[k];
    code_.line("{}{}({}, {}, item % {}, local_memory, {}, first, {});",
               has_idle_items ? fmt::format("if (item < {}) ", items) : "", function_name(part),
               fmt::join(buffers, ", "), is_divided ? "group" : "0", items, times_.back(),
               optimizer::all_along(part.domain, 0).count);
    if (is_divided && uses_local_memory_[k]) wait_for_group();
    if (is_divided) code_.close();
    wait_for_group();
  }

  void rotate_buffers() {
    code_.line("");
    for (const auto& [to, from] : rotation_)
      code_.line("{} const next_{} = {};", pointer_to(to), name_of(to), name_of(from));
    for (const auto& [to, from] : rotation_) code_.line("{0} = next_{0};", name_of(to));
  }

  const optimizer::KernelCircuit& circuit_;
  allocation::PhaseId id_;
  const optimizer::Phase& phase_;
  const std::vector<optimizer::BufferSwap>& rotation_;
  const optimizer::ResidentKernel& kernel_;
  const allocation::ResidentLayout layout_;
  const std::string real_ = Dialect{circuit_.target.precision, 1}.real();
  std::vector<bool> uses_local_memory_;
  /// The names of the time, and of the count of iterations of each open loop.
  std::vector<std::string> times_{"time"};
  Code code_;
};

}  // namespace

std::string resident_entry_point(const optimizer::Phase& phase,
                                 const optimizer::ResidentKernel& kernel) {
  return fmt::format("resident_{}_{}", to_identifier(phase.name), kernel.first_task);
}

std::string write_resident_kernels(const allocation::Plan& plan,
                                   const std::vector<allocation::PhaseId>& phases) {
  std::string text;
  std::map<std::uint32_t, std::int64_t> written;
  for (const allocation::PhaseId id : phases) {
    for (const optimizer::ResidentKernel& kernel : plan.circuit.phases[id].resident_kernels)
      text += '\n' + ResidentWriter(plan, id, kernel).write(written);
  }
  return text;
}

}  // namespace pinion::opencl
