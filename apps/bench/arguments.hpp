#pragma once

#include <cstdio>
#include <pinion/pinion.hpp>
#include <string>
#include <vector>

namespace pinion::bench {

/// The command line of a benchmark program:
///   MODEL COUNT [NAME=VALUE | --SWITCH=VALUE | @RECORDED_FIELD]...
struct Arguments {
  explicit Arguments(const std::vector<std::string>& words) {
    if (words.size() < 2)
      throw InputError("expected MODEL COUNT [NAME=VALUE | --SWITCH=VALUE | @FIELD]...");
    model = words[0];
    count = std::stoll(words[1]);
    for (auto word = words.begin() + 2; word != words.end(); ++word) {
      const std::string name = word->substr(0, word->find('='));
      const std::string value = name == *word ? "true" : word->substr(name.size() + 1);
      if (name.starts_with("--")) {
        config.set(name.substr(2), value);
      } else if (name.starts_with('@')) {
        recordings.push_back({name.substr(1)});
      } else {
        overrides[name] = value;
      }
    }
  }

  Circuit circuit() const { return load_model(model, overrides).circuit; }

  /// Removes a NAME=VALUE that is meant for the program and not for the model, and returns its
  /// value, or `fallback` if it was not given.
  std::string take(const std::string& name, const std::string& fallback) {
    const auto entry = overrides.extract(name);
    return entry ? entry.mapped() : fallback;
  }

  std::string model;
  std::int64_t count = 0;
  Config config;
  Overrides overrides;
  std::vector<Recording> recordings;
};

/// Calls `work` with the parsed arguments, prints any error, and returns the exit status for
/// `main`.
template <class Work>
int run(int argc, char** argv, const Work& work) {
  try {
    work(Arguments({argv + 1, argv + argc}));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace pinion::bench
