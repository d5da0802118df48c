#include "tests/runner/counter.hpp"

namespace pinion::testing {

TEST_CASE("a mistake in the options is refused by name, before anything is written") {
  const Scratch scratch;
  const std::filesystem::path file = scratch.path() / "a.npy";
  const auto ignore = [](const Sample&) {};
  const std::vector<std::pair<RunOptions, std::string>> mistakes{
      {{.steps = -1}, "RunOptions::steps must be from 0 to 2^53, but is -1"},
      {{.steps = -1, .option_names = {{"steps", "--steps"}}}, "--steps must be from 0"},
      {{.until = Recording{"is_late", 0}}, "the interval of RunOptions::until must be from 1"},
      {{.until = Recording{"is_lat"}}, "did you mean 'is_late'"},
      {{.until = Recording{"grid"}}, "RunOptions::until takes a 0-D probe"},
      {{.sources = {{"count", file}}}, "the model has no sensor 'count'"},
      {{.sources = {{"in", file}}}, "the source in=" + file.string()},
      {{.outputs = {{"count", file, 0}}}, "the interval of the output of 'count'"},
      {{.outputs = {{"count", file, forever}}}, "must be from 1 to 2^53"},
      {{.outputs = {{"coun", file}}}, "did you mean 'count'"},
      {{.outputs = {{"count"}}}, "has nowhere to go"},
      {{.outputs = {{.field = "count", .path = file, .receive = ignore}}}, "has both a path"},
      {{.outputs = {{.field = "count", .path = file, .frames_per_second = 0}}}, "frames a second"},
      {{.outputs = {{"count", scratch.path() / "a.txt"}}}, "must end in .npy"},
      {{.outputs = {{"count", file / "b.npy"}}}, "cannot write"},
      {{.outputs = {{"count", file}}, .report = file}, "two outputs would write"},
      {{.checkpoint = {""}}, "name is empty"},
      {{.checkpoint = {.every = 5}}, "RunOptions::checkpoint has an interval, but no path"},
      {{.checkpoint = {file, -5}}, "the interval of RunOptions::checkpoint"},
      {{.resume = {file}}, "cannot read the checkpoint"},
      {{.resume = {file, {"count"}}}, "the model has no param 'count'"}};
  Circuit circuit = counter();
  circuit.sensor("in", 0.0);
  circuit.probe("grid", circuit.zeros({2, 2}));
  for (const auto& mistake : mistakes) {
    const auto construct = [&] { on_interpreter(circuit, mistake.first); };
    CHECK_THROWS_AS(construct(), InputError);
    check_mentions(error_of(construct), {mistake.second});
  }
  check_mentions(
      error_of([&] { Runner(Runtime({.fast_math = true}), circuit, {.check_finite = true}); }),
      {"RunOptions::check_finite cannot work with fast-math"});
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE("a call that does not fit the options is refused") {
  Runner plain = on_interpreter(counter(), {.steps = 3});
  check_mentions(error_of([&] { plain.request_checkpoint(); }), {"has no path"});
  check_mentions(error_of([&] { plain.save_checkpoint(); }), {"has no path"});
  check_mentions(error_of([&] { plain.checkpoint_periodically({}).cancel(); }),
                 {"needs a function"});
  plain.simulation().step(4);
  check_mentions(error_of([&] { plain.run(); }), {"the simulation is already at step 4"});
  plain.simulation().reset();
  CHECK(plain.run().time == 3);

  Runner checked = on_interpreter(counter(), {.check_finite = true});
  check_mentions(error_of([&] { checked.recover(); }), {"Runner::recover cannot be used"});
}

}  // namespace pinion::testing
