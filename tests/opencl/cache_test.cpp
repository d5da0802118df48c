#include "opencl/device/cache.hpp"

#include <thread>

#include "core/support/files.hpp"
#include "tests/support/helpers.hpp"

namespace pinion::testing {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), {}};
}

}  // namespace

TEST_CASE("the cache evicts what was used least recently") {
  const Scratch scratch;
  const opencl::Cache cache({.cache_dir = scratch.path()}, "test", 2500);
  const std::string value(1000, 'x');
  cache.store("a", value);
  cache.store("b", value);
  for (const fs::path& file : files_in(scratch.path() / "test"))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  CHECK(cache.find("a") == value);
  cache.store("c", value);
  CHECK(cache.find("a") == value);
  CHECK_FALSE(cache.find("b"));
}

TEST_CASE("writers that race leave one whole value") {
  const Scratch scratch;
  const opencl::Cache cache({.cache_dir = scratch.path()}, "test");
  cache.store("key", std::string(100'000, 'a'));
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int k = 0; !stop.stop_requested(); ++k)
      cache.store("key", std::string(100'000, "ab"[k % 2]));
  });
  for (int k = 0; k < 200; ++k) {
    cache.store("key", std::string(100'000, 'c'));
    const std::string found = cache.find("key").value_or("missing");
    CHECK(found == std::string(100'000, found[0]));
  }
}

TEST_CASE("a damaged or unwritable program cache costs a rebuild, and no failure") {
  const Scratch scratch;
  const Model model = model_from("state u = full([9], 2)\nu <== u * 3");
  // With a second device to fall back to, the launch would build one more program.
  Config config = placed(device_config(), slabs_on_best_devices(1));
  config.cache_dir = scratch.path();
  const auto stepped = [&] { return run(model.circuit, config, 1).at("u")[0]; };
  CHECK(stepped() == 6);
  const std::vector<fs::path> entries = files_in(scratch.path() / "programs");
  REQUIRE(entries.size() == 2);

  const std::string whole = read_file(entries[0]);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  write_file(entries[0], flipped);
  write_file(entries[1], "");
  CHECK(stepped() == 6);
  CHECK(read_file(entries[0]) != flipped);
  CHECK(fs::file_size(entries[1]) > 0);
  CHECK(stepped() == 6);

  config.cache_dir = entries[0] / "below a file";
  CHECK(stepped() == 6);
}

}  // namespace pinion::testing
