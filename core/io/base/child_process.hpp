#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace pinion::io {

/// Runs another program, without a shell. The destructor kills it if it is still running.
class ChildProcess {
 public:
  /// Throws an InputError if the program is not installed.
  explicit ChildProcess(std::vector<std::string> words);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// The socket that is connected to the program's standard input and output.
  int connection() const { return connection_; }

  /// Writes to the program's standard input. Returns false if the program has stopped reading.
  bool send(std::string_view bytes) const;

  /// Closes the program's input, and waits for it to exit. Returns its error message, or an empty
  /// string if it succeeded.
  std::string finish();

 private:
  void close_all() const;

  std::string name_;
  int connection_ = -1;
  /// The program's standard error. It is a file in memory, because a full pipe would block it.
  int messages_ = -1;
  pid_t id_ = -1;
};

}  // namespace pinion::io
