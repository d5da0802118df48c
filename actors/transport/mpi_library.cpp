#include "actors/transport/mpi_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/support/launched_process.hpp"
#include "core/support/messages.hpp"

namespace pinion::actors {
namespace {

/// The constants in which the two binary interfaces differ. A handle is a pointer in Open MPI's,
/// and an int in MPICH's.
template <class Handle>
struct MpiConstants {
  Handle world;
  Handle byte;
  Handle no_info;
  int any_source;
  int shared_memory;
};

constexpr int thread_funneled = 1;
constexpr int thread_multiple = 3;

/// Looks in the whole process, since a program that is linked with MPI has its own copies of Open
/// MPI's objects.
void* mpi_symbol(const char* name) { return ::dlsym(RTLD_DEFAULT, name); }

template <class... Arguments>
class MpiFunction {
 public:
  explicit MpiFunction(const char* name)
      : call_(reinterpret_cast<int (*)(Arguments...)>(mpi_symbol(name))) {
    if (call_ == nullptr) reject("the MPI library lacks {}; Pinion needs MPI 3 or later", name);
  }
  void operator()(Arguments... arguments) const { call_(arguments...); }

 private:
  int (*call_)(Arguments...);
};

/// Calls a function that is needed only once.
template <class... Arguments>
void call_mpi(const char* name, Arguments... arguments) {
  MpiFunction<Arguments...>{name}(arguments...);
}

/// Returns the result that a function stores through its last argument.
template <class Result = int, class... Arguments>
Result ask_mpi(const char* name, Arguments... arguments) {
  Result result{};
  call_mpi(name, arguments..., &result);
  return result;
}

template <class Handle>
class LoadedMpi final : public MpiLibrary {
 public:
  explicit LoadedMpi(MpiConstants<Handle> constants) : constants_(constants) {
    if (ask_mpi("MPI_Finalized") != 0)
      reject("MPI has ended in this process, and cannot start again");
    is_own_ = ask_mpi("MPI_Initialized") == 0;
    if (is_own_) {
      ask_mpi("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr),
              thread_funneled);
    } else if (ask_mpi("MPI_Query_thread") < thread_multiple) {
      reject(
          "the program has initialised MPI without MPI_THREAD_MULTIPLE, which Pinion then needs");
    }
    // A communicator of its own keeps Pinion's messages apart from the program's.
    all_ = ask_mpi<Handle>("MPI_Comm_dup", constants_.world);
    const auto machine = ask_mpi<Handle>("MPI_Comm_split_type", all_, constants_.shared_memory, 0,
                                         constants_.no_info);
    place_ = {ask_mpi<unsigned>("MPI_Comm_rank", all_), ask_mpi<unsigned>("MPI_Comm_size", all_),
              ask_mpi<unsigned>("MPI_Comm_rank", machine),
              ask_mpi<unsigned>("MPI_Comm_size", machine)};
  }

  MpiPlace place() const override { return place_; }

  void broadcast(std::span<std::byte> bytes) override {
    call_mpi("MPI_Bcast", bytes.data(), size_of(bytes), constants_.byte, 0, all_);
  }

  Request send(std::span<const std::byte> bytes, unsigned to, int tag,
               bool is_synchronous) override {
    Handle request{};
    (is_synchronous ? send_synchronously_ : send_)(bytes.data(), size_of(bytes), constants_.byte,
                                                   static_cast<int>(to), tag, all_, &request);
    return request;
  }

  Request receive(std::span<std::byte> into, unsigned from, int tag) override {
    Handle request{};
    start_receiving_(into.data(), size_of(into), constants_.byte, static_cast<int>(from), tag, all_,
                     &request);
    return request;
  }

  Request enter_barrier() override { return ask_mpi<Handle>("MPI_Ibarrier", all_); }

  bool is_done(Request request) override {
    auto handle = static_cast<Handle>(request);
    int is_done = 0;
    test_(&handle, &is_done, status_.data());
    return is_done != 0;
  }

  bool try_receive(std::span<std::byte> into, int tag) override {
    int is_there = 0;
    // A probe that finds nothing makes progress, whose result only the next one sees.
    for (int probes = 0; probes < 2 && is_there == 0; ++probes)
      probe_(constants_.any_source, tag, all_, &is_there, status_.data());
    if (is_there != 0)
      receive_(into.data(), size_of(into), constants_.byte, constants_.any_source, tag, all_,
               status_.data());
    return is_there != 0;
  }

  void finish() override {
    if (is_own_) call_mpi("MPI_Finalize");
  }

  void abort(int status) override {
    call_mpi("MPI_Abort", constants_.world, status);
    std::_Exit(status);
  }

 private:
  static int size_of(std::span<const std::byte> bytes) { return static_cast<int>(bytes.size()); }

  MpiFunction<const void*, int, Handle, int, int, Handle, Handle*> send_{"MPI_Isend"};
  MpiFunction<const void*, int, Handle, int, int, Handle, Handle*> send_synchronously_{
      "MPI_Issend"};
  MpiFunction<void*, int, Handle, int, int, Handle, Handle*> start_receiving_{"MPI_Irecv"};
  MpiFunction<void*, int, Handle, int, int, Handle, void*> receive_{"MPI_Recv"};
  MpiFunction<int, int, Handle, int*, void*> probe_{"MPI_Iprobe"};
  MpiFunction<Handle*, int*, void*> test_{"MPI_Test"};

  MpiConstants<Handle> constants_;
  bool is_own_ = false;
  Handle all_{};
  MpiPlace place_;
  /// Room for an MPI_Status of either interface, which is never read.
  std::array<std::int64_t, 8> status_{};
};

void load_mpi(const std::filesystem::path& path) {
  // Open MPI's plugins need the library's symbols to be global.
  const auto load = [](const char* name) {
    return ::dlopen(name, RTLD_NOW | RTLD_GLOBAL) != nullptr;
  };
  if (!path.empty()) {
    if (!load(path.c_str())) reject("cannot load the MPI library: {}", ::dlerror());
    if (mpi_symbol("MPI_Init_thread") == nullptr) reject("{} is no MPI library", path.string());
  }
  if (mpi_symbol("MPI_Init_thread") != nullptr) return;
  std::array names{"libmpi.so.40", "libmpi.so.12", "libmpich.so.12"};
  // MPICH's launcher sets this variable, and so does Slurm for it.
  if (std::getenv("PMI_RANK") != nullptr && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr)
    std::ranges::rotate(names, names.begin() + 1);
  if (std::ranges::none_of(names, load))
    reject(
        "--mpi needs MPI, but there is none of {}; install Open MPI (on Debian and Ubuntu: "
        "apt install openmpi-bin) or MPICH, load your cluster's module, or name the file with "
        "--mpi-library",
        fmt::join(names, ", "));
}

std::unique_ptr<MpiLibrary> initialise_mpi() {
  const auto object = [](const char* name) {
    return reinterpret_cast<std::intptr_t>(mpi_symbol(name));
  };
  if (object("ompi_mpi_comm_world") != 0)
    return std::make_unique<LoadedMpi<std::intptr_t>>(
        MpiConstants<std::intptr_t>{object("ompi_mpi_comm_world"), object("ompi_mpi_byte"),
                                    object("ompi_mpi_info_null"), -1, 0});
  // MPICH's interface defines MPI_DUP_FN as this function.
  if (mpi_symbol("MPIR_Dup_fn") == nullptr)
    reject("the MPI library has the binary interface of neither Open MPI nor MPICH");
  return std::make_unique<LoadedMpi<int>>(
      MpiConstants<int>{0x44000000, 0x4c00010d, 0x1c000000, -2, 1});
}

}  // namespace

std::unique_ptr<MpiLibrary> MpiLibrary::start(const std::filesystem::path& path) {
  const LaunchedProcess launched = launched_process();
  const auto load = [&] { load_mpi(path); };
  launched.count > 1 ? with_context(fmt::format("rank {}", launched.rank), load) : load();
  std::unique_ptr<MpiLibrary> mpi = initialise_mpi();
  if (launched.count <= 1 || mpi->place().ranks > 1) return mpi;
  // Each process would run the whole simulation, and write the same files.
  mpi->finish();
  reject(
      "{} processes were started, but MPI finds each alone, so the library does not suit the "
      "launcher; name another with --mpi-library, or give srun --mpi=pmix or --mpi=pmi2",
      launched.count);
}

}  // namespace pinion::actors
