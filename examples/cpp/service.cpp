// A job service with its own CAF system, in release 0.17 or 1.1. Each job heats a plate for some
// steps. Jobs take turns on one supervisor, and the commands come from the standard input:
//
//   submit NAME STEPS HEAT   queues a job
//   cancel NAME              ends a job early, and keeps its state
//   resume NAME              queues the rest of a cancelled job
//   status                   says how far the running job is
//   wait                     waits until no job is queued or running, as the input's end does
//
// With --thread-sharing, Pinion's actors run on the scheduler's threads. CAF reads the other flags.
#include <algorithm>
#include <caf/all.hpp>
#include <deque>
#include <iostream>
#include <map>
#include <pinion/pinion.hpp>
#include <pinion/supervisor.hpp>
#include <sstream>

namespace {

template <class Self, class Receiver, class Message>
auto ask(Self& self, const Receiver& receiver, Message message) {
#if CAF_MAJOR_VERSION == 0
  return self.request(receiver, caf::infinite, std::move(message));
#else
  return self.mail(std::move(message)).request(receiver, caf::infinite);
#endif
}

/// Reads the next word, and returns whether all of it is a number.
bool read(std::istream& words, auto& number) {
  std::string word;
  words >> word;
  std::istringstream digits(word);
  return digits >> number && digits.eof();
}

pinion::Circuit heated_plate() {
  pinion::Circuit circuit;
  const pinion::State u = circuit.state("u", circuit.uniform({64, 64}, 1));
  const pinion::Field mean = field_reduce_mean(u);
  const pinion::CpuOperator cooling("cooling", {mean.type()}, [](const auto& in, const auto& out) {
    if (in[0][0] > 1000) throw std::range_error("the plate has melted");
    out[0].set(0, 0.001 * in[0][0]);
  });
  u.set_next(u + 0.2 * laplacian(u, pinion::Border::reflect) + circuit.param("heat", 0.0) -
             cooling(mean));
  circuit.probe("mean", mean);
  return circuit;
}

class JobService final : public caf::event_based_actor {
 public:
  JobService(caf::actor_config& config, pinion::Supervisor plate)
      : caf::event_based_actor(config), plate_(std::move(plate)) {}

  caf::behavior make_behavior() override {
    return {[this](const std::string& line) {
      auto done = make_response_promise<bool>();
      std::istringstream words(line);
      std::string command;
      words >> command;
      if (command == "wait") {
        waiting_.push_back(done);
      } else {
        done.deliver(command.empty() || obey(command, words));
      }
      start_next();
      return done;
    }};
  }

 private:
  struct Job {
    std::int64_t steps_left = 0;
    double heat = 0;
    /// Where a cancelled job goes on from. Without it, the job starts at time 0.
    std::shared_ptr<const pinion::Checkpoint> saved{};
    bool is_cancelled = false;
  };

  /// Returns whether the command made sense.
  bool obey(const std::string& command, std::istream& words) {
    std::string name;
    words >> name;
    Job job;
    if (command == "submit" && read(words, job.steps_left) && read(words, job.heat) &&
        jobs_.emplace(name, job).second) {
      queue_.push_back(name);
    } else if (command == "resume" && jobs_.contains(name) && jobs_.at(name).is_cancelled) {
      jobs_.at(name).is_cancelled = false;
      queue_.push_back(name);
    } else if (command == "cancel" && running_ == name) {
      // The job's own reply says how far it got, so this answer is of no further use.
      ask(*this, plate_, pinion::messages::Cancel{.id = last_id_}).then([](const pinion::Reply&) {
      });
    } else if (command == "cancel" && std::erase(queue_, name) > 0) {
      jobs_.at(name).is_cancelled = true;
      std::cout << name << " is cancelled before its turn\n";
    } else if (command == "status") {
      ask(*this, plate_, pinion::messages::GetStatus{}).then([this](const pinion::Status& status) {
        std::cout << running_.value_or("the plate") << " is at time " << status.time << '\n';
      });
    } else {
      return false;
    }
    return true;
  }

  void start_next() {
    if (running_) return;
    if (queue_.empty()) {
      for (auto& done : std::exchange(waiting_, {})) done.deliver(true);
      return;
    }
    running_ = queue_.front();
    queue_.pop_front();
    const Job& job = jobs_.at(*running_);
    // The reset also ends the failure of an earlier job.
    const pinion::Request request{.sets = {{"heat", job.heat}},
                                  .reset = true,
                                  .restore = job.saved,
                                  .steps = job.steps_left,
                                  .reads = {"mean"},
                                  .checkpoint = true,
                                  .id = ++last_id_};
    ask(*this, plate_, request)
        .then([this, name = *running_](const pinion::Reply& reply) { finish(name, reply); },
              [this, name = *running_](const caf::error& error) {
                std::cout << name << " has failed: " << pinion::message_of(error) << '\n';
                jobs_.erase(name);
                running_.reset();
                start_next();
              });
  }

  void finish(const std::string& name, const pinion::Reply& reply) {
    Job& job = jobs_.at(name);
    job.steps_left -= reply.steps;
    job.is_cancelled = reply.is_cancelled;
    // A request that was cancelled before it began has read the state of the job before it.
    if (reply.steps > 0) job.saved = reply.checkpoint;
    if (reply.is_cancelled) {
      std::cout << name << " is cancelled, with " << job.steps_left << " steps left\n";
    } else {
      std::cout << name << " is done at time " << reply.time << ", with a mean of "
                << reply.reads[0].scalar() << '\n';
      jobs_.erase(name);
    }
    running_.reset();
    start_next();
  }

  pinion::Supervisor plate_;
  std::map<std::string, Job> jobs_;
  std::deque<std::string> queue_;
  std::optional<std::string> running_;
  std::uint64_t last_id_ = 0;
  std::vector<caf::typed_response_promise<bool>> waiting_;
};

struct Settings : caf::actor_system_config {
  Settings() {
#if CAF_MAJOR_VERSION == 0
    set("scheduler.policy", caf::atom("sharing"));
#else
    set("caf.scheduler.policy", "sharing");
#endif
  }
};

void serve(caf::actor_system& system, bool shares_threads) {
  std::cout.precision(9);
  std::cout << std::unitbuf;
  const pinion::Runtime runtime(
      {.thread_sharing = shares_threads, .cpu_kernel_thread_sharing = shares_threads});
  const auto service =
      system.spawn<JobService>(pinion::spawn_supervisor(system, runtime, heated_plate()));
  const caf::scoped_actor self(system);
  const auto command = [&](const std::string& line) {
    ask(*self, service, line)
        .receive(
            [&](bool makes_sense) {
              if (!makes_sense) std::cerr << "cannot " + line + '\n';
            },
            [](const caf::error& error) { std::cerr << pinion::message_of(error) + '\n'; });
  };
  for (std::string line; std::getline(std::cin, line);) command(line);
  command("wait");
  // The service ends with its last handle, and the supervisor with the service.
}

}  // namespace

int main(int argc, char** argv) {
  // A CAF 0.17 that GCC has built crashes on a flag that code from Clang declares to it.
  char** const end = std::remove(argv + 1, argv + argc, std::string_view("--thread-sharing"));
  const bool shares_threads = end != argv + argc;
#if CAF_MAJOR_VERSION > 0
  caf::core::init_global_meta_objects();
#endif
  return caf::exec_main(
      [&](caf::actor_system& system, const Settings&) { serve(system, shares_threads); },
      static_cast<int>(end - argv), argv);
}
