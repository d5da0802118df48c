#include "python/native/threads.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace pinion::python {
namespace {

std::atomic<bool> has_started = false;
std::atomic<bool> has_forked = false;

}  // namespace

WithoutGil::~WithoutGil() {
  // Before 3.14, an exiting interpreter ends each daemon thread that asks for the GIL, by unwinding
  // its stack. That cannot pass a destructor, so the thread sleeps until the process has ended.
  try {
    PyEval_RestoreThread(state_);
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

bool is_forked() { return has_forked; }

void check_not_forked() {
  if (has_forked) {
    throw Error(
        "this process was forked after Pinion had started, and has neither its threads nor its "
        "devices; start processes with multiprocessing.get_context(\"spawn\")");
  }
  if (!has_started.exchange(true)) pthread_atfork(nullptr, nullptr, [] { has_forked = true; });
}

}  // namespace pinion::python
