#include "tests/runner/counter.hpp"

namespace pinion::testing {
namespace {

/// A config that puts half of each field on a worker, which `worker.reset()` then loses.
struct WithWorker {
  WithWorker() {
    config.certificates = make_certificates(scratch.path() / "keys");
    config.workers = {worker.emplace(config, "127.0.0.1:0").address()};
    config.devices = {best_device().info.number};
    config.partition = Partition::slabs;
    const State u = circuit.state("u", circuit.zeros({64, 16}));
    u.set_next(shift(u, {1, 0}, Border::cyclic) + 1);
    circuit.probe("top", field_reduce_max(u));
  }

  Scratch scratch;
  Config config = device_config();
  CapturedLog log{config};
  std::optional<Worker> worker;
  Circuit circuit;
};

}  // namespace

TEST_CASE("a resumed run has the bits and the series of unbroken steps") {
  const Scratch scratch;
  const Circuit circuit = benchmark_model("gray_scott", 16);
  const Runtime runtime(interpreter_config());
  RunOptions options{.steps = 7,
                     .outputs = {{"v", scratch.path() / "v.h5", 3}},
                     .checkpoint = {scratch.path() / "c.h5", 2}};
  Runner(runtime, circuit, options).run();
  options.steps = 15;
  options.resume.path = options.checkpoint.path;

  Runner stepped(runtime, circuit, options);
  stepped.simulation().step(3);
  check_mentions(error_of([&] { stepped.run(); }), {"v.h5", "needs step 9", "at step 10"});

  Runner resumed(runtime, circuit, options);
  CHECK(resumed.simulation().time() == 7);
  CHECK(resumed.run().time == 15);
  check_same_bits(snapshot_of(resumed.simulation()), run(circuit, interpreter_config(), 15));
  Numbers series;
  for (std::int64_t time = 0; time <= 15; time += 3)
    std::ranges::copy(run(circuit, interpreter_config(), time).at("v").to_vector(),
                      std::back_inserter(series));
  CHECK(same_bits(numbers_in_file(scratch.path() / "v.h5"), series));
}

TEST_CASE("a resumed run takes the checkpoint's params, except those that are named") {
  const Scratch scratch;
  const std::filesystem::path file = scratch.path() / "c.h5";
  Runner first = on_interpreter(counter(), {.steps = 2, .checkpoint = {file}});
  first.simulation().set("rate", 10.0);
  first.run();
  const auto count_at_five = [&](const std::vector<std::string>& model_params) {
    Runner runner = on_interpreter(counter(), {.steps = 5, .resume = {file, model_params}});
    runner.run();
    return runner.simulation().read("count").scalar();
  };
  CHECK(count_at_five({}) == 50);
  CHECK(count_at_five({"rate"}) == 23);
  check_mentions(error_of([&] { on_interpreter(counter(), {.steps = 1, .resume = {file}}); }),
                 {"RunOptions::steps is the final time", "already at step 2"});
}

TEST_CASE("a checkpoint on request is written while the run goes on, and loses no frame") {
  const Scratch scratch;
  const std::filesystem::path file = scratch.path() / "c.h5";
  Circuit circuit = accumulator();
  const auto parity = [](const View& frame, std::int64_t time) {
    frame.set(0, static_cast<double>(time % 2));
    return Reading::data;
  };
  circuit.connect("in", Sensor{.read = parity, .pipelined = false});
  Runner runner = on_interpreter(circuit, {.checkpoint = {file}});
  std::stop_source stop;
  bool has_asked = false;
  std::int64_t saved_time = 0;
  const RunResult result = runner.run(stop.get_token(), [&](const Runner::Progress& progress) {
    if (progress.time > 0 && !std::exchange(has_asked, true)) runner.request_checkpoint();
    if (saved_time == 0 && std::filesystem::exists(file)) saved_time = load_checkpoint(file).time;
    if (saved_time > 0 && progress.time > saved_time) stop.request_stop();
  });
  CHECK(saved_time > 0);
  CHECK(result.time > saved_time);
  const std::int64_t odd_times = result.time / 2;
  CHECK(runner.simulation().read("total").scalar() == odd_times);
}

TEST_CASE("a program that steps for itself gets checkpoints at intervals and on demand") {
  const Scratch scratch;
  const std::filesystem::path file = scratch.path() / "saved" / "c.h5";
  std::filesystem::create_directory(file.parent_path());
  Circuit circuit = accumulator();
  circuit.connect("in", ramp(true));
  Runner runner = on_interpreter(circuit, {.checkpoint = {file, 4}});
  EventLog<std::string> errors;
  const Subscription saving = runner.checkpoint_periodically(
      [&](const std::exception& error) { errors.add(error.what()); });

  runner.simulation().step(10);
  const Checkpoint periodic = load_checkpoint(file);
  CHECK(periodic.time == 8);
  for (const Checkpoint::Entry& entry : periodic.fields) {
    const bool is_sensor = entry.info.name == "in";
    CHECK(entry.value.scalar() == (is_sensor ? 108 : 828));
    CHECK(entry.position == (is_sensor ? 9 : 0));
  }
  runner.save_checkpoint();
  CHECK(load_checkpoint(file).time == 10);

  std::filesystem::remove_all(file.parent_path());
  CHECK(runner.simulation().step(3) == 13);
  REQUIRE(errors.size() == 1);
  check_mentions(errors.entries()[0], {"c.h5"});
}

TEST_CASE_FIXTURE(WithWorker, "a run that loses a worker goes on with no gap and no repeat") {
  Numbers tops;
  Runner runner(Runtime(config), circuit,
                {.outputs = {collected("top", 8, tops)}, .checkpoint = {scratch.path() / "c.h5"}});
  runner.simulation().write("u", Array({64, 16}, Numbers(64 * 16, 100)));
  std::stop_source stop;
  std::int64_t lost_at = 0;
  const RunResult result = runner.run(stop.get_token(), [&](const Runner::Progress& progress) {
    if (worker && progress.time > 8) {
      lost_at = progress.time;
      worker.reset();
    }
    if (log.text().find("going on") != std::string::npos && progress.time > lost_at + 8)
      stop.request_stop();
  });
  check_mentions(log.text(), {"going on from step 0"});
  Numbers expected;
  for (std::int64_t time = 0; time <= result.time; time += 8)
    expected.push_back(static_cast<double>(100 + time));
  CHECK(tops == expected);
}

TEST_CASE_FIXTURE(WithWorker, "a program that steps for itself recovers if it has a checkpoint") {
  const Runtime runtime(config);
  Runner saved(runtime, circuit, {.checkpoint = {scratch.path() / "c.h5"}});
  Runner unsaved(runtime, circuit, {});
  saved.simulation().step(4);
  saved.save_checkpoint();
  saved.simulation().step(3);
  worker.reset();
  for (const Runner* runner : {&saved, &unsaved})
    REQUIRE(eventually([&] { return !runner->simulation().status().lost_worker.empty(); }));
  CHECK(saved.recover().empty());
  CHECK(saved.simulation().step(2) == 6);
  CHECK(saved.simulation().read("top").scalar() == 6);
  check_mentions(unsaved.recover(), {config.workers[0], "with RunOptions::checkpoint"});
}

}  // namespace pinion::testing
