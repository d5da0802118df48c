#include "core/support/files.hpp"
#include "tests/runner/counter.hpp"

namespace pinion::testing {

TEST_CASE("outputs go to files, to functions and to the printed table") {
  const Scratch scratch;
  const std::filesystem::path& folder = scratch.path();
  Model model{counter(), {{"n", "3"}}};
  model.circuit.probe("ramp", model.circuit.coordinates({1, 3}, 1));
  std::string table;
  Numbers received;
  Runner(Runtime(interpreter_config()), model,
         {.steps = 7,
          .outputs = {{.field = "count", .every = 3},
                      {.field = "rate"},
                      {"count", folder / "series.npy", 2},
                      {"count", folder / "at{step:02}.csv", 5},
                      {"ramp", folder / "ramp.png", {}, {.range = ImageStyle::Range{1, 2}}},
                      collected("count", 4, received)},
          .print = [&](std::string_view lines) { table += lines; },
          .report = folder / "report.json"})
      .run();
  CHECK(table == "step,count,rate\n0,0,\n3,3,\n6,6,\n7,,1\n");
  CHECK(numbers_in_file(folder / "series.npy") == Numbers{0, 2, 4, 6});
  CHECK(read_file(folder / "at05.csv") == "5\n");
  CHECK(numbers_in_file(folder / "ramp.png") == Numbers{0, 0, 1});
  CHECK(received == Numbers{0, 4});
  check_mentions(read_file(folder / "report.json"), {"\"steps\": 7", "\"n\": 3", "\"rate\": 1"});
}

TEST_CASE("outputs start at the time to which the caller has stepped") {
  const Scratch scratch;
  Runner runner =
      on_interpreter(counter(), {.steps = 12, .outputs = {{"count", scratch.path() / "c.csv", 4}}});
  runner.simulation().step(5);
  runner.simulation().set("rate", 2.0);
  runner.run();
  CHECK(read_file(scratch.path() / "c.csv") == "step,count\n8,11\n12,19\n");
}

TEST_CASE("a source gives one frame for each time, and says if it has too few") {
  const Scratch scratch;
  const std::filesystem::path frames = scratch.path() / "in.npy";
  save_array(frames, Array({4}, {1, 10, 100, 1000}));
  for (const std::optional<std::int64_t> steps : {std::optional<std::int64_t>(), {3}, {9}}) {
    Numbers totals;
    const RunResult result =
        on_interpreter(accumulator(), {.steps = steps,
                                       .sources = {{"in", frames}},
                                       .outputs = {collected("total", 1, totals)}})
            .run();
    CHECK(totals == Numbers{0, 1, 11, 111});
    CHECK(result.time == 3);
    CHECK(result.end == (steps == 3 ? End::steps : End::sensor_ended));
    CHECK(result.problem == (steps == 9
                                 ? "the source in=" + frames.string() +
                                       " ended after 4 frames, but RunOptions::steps 9 needs 10"
                                 : ""));
  }
}

TEST_CASE("a run that fails completes its files, and throws the cause") {
  const Scratch scratch;
  RunOptions options{.outputs = {{"count", scratch.path() / "c.npy", 1}}};
  std::function<void(const Runner::Progress&)> on_progress;
  SUBCASE("in an output's function") {
    options.outputs.push_back({.field = "count", .every = 1, .receive = [](const Sample& sample) {
                                 if (sample.time == 3) throw std::range_error("enough");
                               }});
  }
  SUBCASE("in the progress function") {
    on_progress = [](const Runner::Progress& progress) {
      if (progress.time > 3) throw std::range_error("enough");
    };
  }
  try {
    on_interpreter(counter(), options).run({}, on_progress);
    FAIL("the run did not fail");
  } catch (const Runner::Failure& failure) {
    CHECK(std::string(failure.what()) == "enough");
    REQUIRE(failure.causes().size() == 1);
    CHECK_THROWS_AS(std::rethrow_exception(failure.causes()[0]), std::range_error);
  }
  CHECK(numbers_in_file(scratch.path() / "c.npy").at(3) == 3);
}

TEST_CASE("a final output that fails does not prevent the later ones") {
  const Scratch scratch;
  const auto fail = [](const Sample&) { throw std::range_error("full"); };
  Runner runner = on_interpreter(counter(), {.steps = 4,
                                             .outputs = {{.field = "count", .receive = fail},
                                                         {"count", scratch.path() / "c.npy"}}});
  CHECK_THROWS_WITH_AS(runner.run(), "full", Runner::Failure);
  CHECK(numbers_in_file(scratch.path() / "c.npy") == Numbers{4});
}

TEST_CASE("save_array writes the formats of several fields, and adds to them") {
  const Scratch scratch;
  const Array first({2, 3}, {1, 2, 3, 4, 5, 6});
  const Array second = Array::from_floats({2}, {7, 8});
  for (const char* name : {"a.nc", "a.zarr"}) {
    const std::string path = scratch.path() / name;
    save_array(path, first);
    save_array(path + ":more", second);
    CHECK(load_array(path + ":values") == first);
    CHECK(load_array(path + ":more") == second);
  }
}

}  // namespace pinion::testing
