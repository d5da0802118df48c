#include "opencl/generator/preamble.hpp"

#include <fmt/ranges.h>

#include "opencl/generator/conversions.hpp"

namespace pinion::opencl {
namespace {

constexpr std::string_view philox = R"(
// Philox4x32-10: four uniform values for the four columns from 4 * quad.
static inline float4 random_quad(uint quad, uint row, long time, ulong key) {
  uint a = quad, b = row, c = (uint)time, d = (uint)(time >> 32);
  uint k0 = (uint)key, k1 = (uint)(key >> 32);
  #pragma unroll
  for (int turn = 0; turn < 10; ++turn, k0 += 0x9E3779B9u, k1 += 0xBB67AE85u) {
    const ulong p = (ulong)0xD2511F53u * a, q = (ulong)0xCD9E8D57u * c;
    a = (uint)(q >> 32) ^ b ^ k0, b = (uint)q, c = (uint)(p >> 32) ^ d ^ k1, d = (uint)p;
  }
  return convert_float4(as_int4((uint4)(a, b, c, d) >> 8)) * 0x1p-24f;
}

static inline float random_cell(long column, uint row, long time, ulong key) {
  const float4 all = random_quad((uint)(column >> 2), row, time, key);
  return column & 2 ? (column & 1 ? all.w : all.z) : (column & 1 ? all.y : all.x);
}
)";

constexpr std::string_view shuffles = R"(
// The value that another work-item of the warp holds.
static inline float from_item_float(float value, int item) {
  float theirs;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;" : "=f"(theirs) : "f"(value), "r"(item));
  return theirs;
}
)";

constexpr std::string_view cache_hint = R"(
static inline void into_cache(global const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}
)";

constexpr std::string_view double_shuffles = R"(
static inline double from_item_double(double value, int item) {
  const float2 halves = as_float2(value);
  return as_double((float2)(from_item_float(halves.x, item), from_item_float(halves.y, item)));
}
)";

constexpr std::string_view joining = R"(
// OpenCL does not promise that work-groups run at the same time. So the members are those that
// start before the first of them tires of waiting, and the others end at once. Returns the group's
// rank, and the number of members.
static inline uint2 join_groups(volatile global uint* both_sets, int set, int words) {
  volatile global uint* const joined = both_sets + set * words + words / 3;
  volatile global uint* const members = joined + words / 3;
  if (get_group_id(0) == 0) {
    for (int k = 0; k < 3; ++k) both_sets[(1 - set) * words + k * (words / 3)] = 0;
  }
  const uint closed = 1u << 31, groups = get_num_groups(0), rank = atomic_inc(joined);
  uint seen = rank + 1;
  for (int tries = 0; seen < groups && tries < 1000; ++tries) seen = atomic_or(joined, 0);
  if (seen == groups) return (uint2)(rank, groups);
  seen = atomic_or(joined, closed);
  if (seen < closed) atomic_xchg(members, seen);
  for (seen = 0; seen == 0;) seen = atomic_or(members, 0);
  return (uint2)(rank, seen);
}
)";

// Every member is running, so this wait ends.
constexpr std::string_view ptx_waiting = R"(
static inline void wait_for_groups(volatile global uint* arrived, uint wanted) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(arrived) : "memory");
  for (uint seen = 0; seen < wanted;)
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrived) : "memory");
}
)";

constexpr std::string_view portable_waiting = R"(
static inline void wait_for_groups(volatile global uint* arrived, uint wanted) {
  atomic_inc(arrived);
  while (atomic_or(arrived, 0) < wanted) {}
}
)";

std::string name_of_call(ir::Op op, const Dialect& dialect) {
  return fmt::format("{}_of_{}", name_of(op), dialect.vector());
}

std::string define_call(ir::Op op, const Dialect& dialect) {
  const ir::OpInfo& info = info_of(op);
  return fmt::format("\n__attribute__((noinline)) {0} {1}({0} a{2}) {{ return {3}; }}\n",
                     dialect.vector(), name_of_call(op, dialect),
                     info.arity > 1 ? ", " + dialect.vector() + " b" : "",
                     fmt::format(fmt::runtime(info.opencl), "a", "b"));
}

}  // namespace

std::string call_of(ir::Op op, const Dialect& dialect, const std::array<std::string, 3>& operands) {
  return fmt::format("{}({})", name_of_call(op, dialect),
                     fmt::join(operands.begin(), operands.begin() + info_of(op).arity, ", "));
}

std::string preamble(const optimizer::Target& target, const std::string& kernels) {
  const auto uses = [&](const std::string& word) {
    return kernels.find(word) != std::string::npos;
  };
  std::string text = "#pragma OPENCL FP_CONTRACT OFF\n";
  if (target.precision == Precision::f64) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  for (const std::int64_t code_bytes : {0, 1, 2}) {
    for (Dialect dialect{target.precision, 2, code_bytes}; dialect.lanes <= target.vector_width;
         dialect.lanes *= 2) {
      if (!uses("unaligned_" + dialect.vector() + "*")) continue;
      // On PoCL, a load through this type is twice as fast as vloadn.
      text += fmt::format(
          "typedef {} unaligned_{} __attribute__((ext_vector_type({}), aligned({})));\n",
          dialect.scalar(), dialect.vector(), dialect.lanes,
          code_bytes == 0 ? target.real_bytes() : code_bytes);
    }
  }
  text += define_conversions(target, kernels);
  for (int op = 0; op <= static_cast<int>(ir::Op::erf); ++op) {
    if (!uses(fmt::format("{}_of_{}", name_of(static_cast<ir::Op>(op)),
                          Dialect{target.precision, 1}.real())))
      continue;
    for (Dialect dialect{target.precision, 1}; dialect.lanes <= optimizer::max_lanes;
         dialect.lanes *= 2) {
      if (uses(name_of_call(static_cast<ir::Op>(op), dialect) + "("))
        text += define_call(static_cast<ir::Op>(op), dialect);
    }
  }
  if (uses("random_quad(") || uses("random_cell(")) text += philox;
  if (uses("from_item_float(") || uses("from_item_double(")) text += shuffles;
  if (uses("from_item_double(")) text += double_shuffles;
  if (uses("into_cache(")) text += cache_hint;
  if (uses("join_groups(")) text += joining;
  if (uses("wait_for_groups(")) text += target.has_ptx ? ptx_waiting : portable_waiting;
  return text;
}

}  // namespace pinion::opencl
