// The calls that Pinion makes to MPI. The library is loaded at run time, and no header of it is
// used, so that one build works with Open MPI, with MPICH and its relatives, and with neither.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace pinion::actors {

/// Where a process stands in its job.
struct MpiPlace {
  unsigned rank = 0;
  unsigned ranks = 1;
  // These count only the ranks on the same machine.
  unsigned local_rank = 0;
  unsigned local_ranks = 1;
};

/// One thread must make all calls, the one that loaded the library. MPI ends the job if one fails.
class MpiLibrary {
 public:
  using Request = std::intptr_t;

  /// Loads and initialises MPI, which waits for all ranks. An empty path means the library that
  /// suits the launcher. Throws an InputError if there is none.
  static std::unique_ptr<MpiLibrary> start(const std::filesystem::path& path);
  virtual ~MpiLibrary() = default;

  virtual MpiPlace place() const = 0;
  /// Gives all ranks the bytes of rank 0, and waits for them.
  virtual void broadcast(std::span<std::byte> bytes) = 0;

  /// A synchronous send is not done until its receiver has begun to take it.
  virtual Request send(std::span<const std::byte> bytes, unsigned to, int tag,
                       bool is_synchronous) = 0;
  virtual Request receive(std::span<std::byte> into, unsigned from, int tag) = 0;
  virtual Request enter_barrier() = 0;
  /// Once this has returned true, the request must not be used again.
  virtual bool is_done(Request request) = 0;
  /// Takes a short message from any rank, and returns false if there is none.
  virtual bool try_receive(std::span<std::byte> into, int tag) = 0;

  /// Finalises MPI, unless the program had initialised it itself.
  virtual void finish() = 0;
  /// Ends all ranks, and does not return.
  virtual void abort(int status) = 0;
};

}  // namespace pinion::actors
