#include "core/io/base/child_process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// Starts the program, and returns 0 or an error number.
int spawn(pid_t& id, std::vector<std::string>& words, int connection, int messages) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, connection, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, connection, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
  // The program gets its own process group, so that Ctrl-C does not end it with frames unwritten.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawnp(&id, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int wait_for(pid_t id) {
  int status = 0;
  while (::waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> words)
    : name_(words[0]), messages_(::memfd_create("messages", MFD_CLOEXEC)) {
  std::array ends{-1, -1};
  const bool is_connected =
      messages_ >= 0 && ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const int error = is_connected ? spawn(id_, words, ends[1], messages_) : errno;
  connection_ = ends[0];
  ::close(ends[1]);
  if (error == 0) return;
  close_all();
  reject("it needs the program {}, which cannot be started: {}", name_,
         std::generic_category().message(error));
}

ChildProcess::~ChildProcess() {
  if (id_ > 0) {
    ::kill(id_, SIGKILL);
    wait_for(id_);
  }
  close_all();
}

void ChildProcess::close_all() const {
  ::close(connection_);
  ::close(messages_);
}

bool ChildProcess::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(connection_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

std::string ChildProcess::finish() {
  ::shutdown(connection_, SHUT_WR);
  const int status = id_ > 0 ? wait_for(std::exchange(id_, -1)) : 0;
  std::string text(400, '\0');
  text.resize(std::max<ssize_t>(::pread(messages_, text.data(), text.size(), 0), 0));
  text.erase(text.find_last_not_of('\n') + 1);
  if (!text.empty()) return fmt::format("{} says: {}", name_, text);
  return status != 0 ? name_ + " ended without finishing" : "";
}

}  // namespace pinion::io
