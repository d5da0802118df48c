#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace pinion::io {

/// A program that is started without a shell, and is killed if it outlives this.
class ChildProcess {
 public:
  /// Throws an InputError if the program is not installed.
  explicit ChildProcess(std::vector<std::string> words);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// A socket that is its standard input and output.
  int connection() const { return connection_; }

  /// False if it has stopped reading.
  bool send(std::string_view bytes) const;

  /// Ends its input, and waits for it. Returns its complaint, or nothing if all went well.
  std::string finish();

 private:
  void close_all() const;

  std::string name_;
  int connection_ = -1;
  /// A file in memory for its standard error, which can never block it.
  int messages_ = -1;
  pid_t id_ = -1;
};

}  // namespace pinion::io
