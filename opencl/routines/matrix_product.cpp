#include <mutex>

#include "core/fields/planes.hpp"
#include "core/support/messages.hpp"
#include "opencl/routines/routine.hpp"

// CLBlast's header must follow the header that chooses the version of OpenCL.
#include <clblast.h>

namespace pinion::opencl {
namespace {

/// CLBlast keeps one cache of programs for the process. It holds on to their contexts, and in 1.5
/// two threads must not fill it at once.
class LibraryCache {
 public:
  /// Runs `first_call`, which fills the cache, under a lock. Returns a handle; the cache is emptied
  /// when the last handle is dropped.
  static std::shared_ptr<void> fill(const std::function<void()>& first_call) {
    static std::mutex mutex;
    static std::weak_ptr<void> users;
    const auto empty = [](void*) {
      const std::scoped_lock lock(mutex);
      if (users.expired()) clblast::ClearCache();
    };
    std::shared_ptr<void> use;
    const std::scoped_lock lock(mutex);
    use = users.lock();
    if (!use) users = use = std::shared_ptr<void>(&mutex, empty);
    first_call();
    return use;
  }
};

template <class Real>
class Product final : public Routine {
 public:
  Product(const ir::Call& call, const BuildContext& build_context)
      : m_(call.inputs[0].tensor[0]), k_(call.inputs[0].tensor[1]) {
    // The padding of the second operand's rows is just more columns.
    const FieldType& second = call.inputs[1];
    n_ = second.components() / k_ * element_count(build_context.target.padded(second.shape));
    cache_use_ = LibraryCache::fill([&] {
      cl_command_queue queue = build_context.queue();
      std::size_t bytes = 0;
      check(clblast::GemmTempBufferSize<Real>(layout, as_is, as_is, m_, n_, k_, 0, k_, 0, n_, 0, n_,
                                              &queue, bytes));
      if (bytes > 0) temporary_ = cl::Buffer(build_context.context, CL_MEM_READ_WRITE, bytes);
      build_context.warm_up(*this, call);
    });
  }

  void enqueue(const cl::CommandQueue& queue, const BufferList& inputs,
               const BufferList& outputs) override {
    cl_command_queue plain = queue();
    check(clblast::Gemm<Real>(layout, as_is, as_is, m_, n_, k_, 1, inputs[0](), 0, k_, inputs[1](),
                              0, n_, 0, outputs[0](), 0, n_, &plain, nullptr, temporary_()));
  }

 private:
  static constexpr clblast::Layout layout = clblast::Layout::kRowMajor;
  static constexpr clblast::Transpose as_is = clblast::Transpose::kNo;

  static void check(clblast::StatusCode status) {
    if (status != clblast::StatusCode::kSuccess)
      throw cl::Error(static_cast<cl_int>(status), "CLBlast's matrix product");
  }

  std::size_t m_;
  std::size_t k_;
  std::size_t n_ = 0;
  cl::Buffer temporary_;
  std::shared_ptr<void> cache_use_;
};

}  // namespace

std::unique_ptr<Routine> make_routine(const ir::MatrixProduct& /*what*/, const ir::Call& call,
                                      const BuildContext& build_context) {
  if (build_context.target.precision == Precision::f32)
    return std::make_unique<Product<float>>(call, build_context);
  return std::make_unique<Product<double>>(call, build_context);
}

}  // namespace pinion::opencl
