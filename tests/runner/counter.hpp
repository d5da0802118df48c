// Circuits and helpers that the runner's tests share.
#pragma once

#include <pinion/runner.hpp>

#include "tests/support/host_code.hpp"

namespace pinion::testing {

using End = RunResult::End;

/// A circuit whose state `count` starts at 0, and grows by the param `rate`, 1, at each step.
inline Circuit counter() {
  Circuit circuit;
  const State count = circuit.state("count", 0.0);
  count.set_next(count + circuit.param("rate", 1.0));
  circuit.probe("is_late", count >= 10);
  return circuit;
}

/// A circuit whose state `total` adds up the frames of the sensor `in`, which has no source.
inline Circuit accumulator() {
  Circuit circuit;
  const State total = circuit.state("total", 0.0);
  total.set_next(total + circuit.sensor("in", 0.0));
  return circuit;
}

/// An output that appends each value of a 0-D field to a list.
inline RunOptions::Output collected(const std::string& field, std::optional<std::int64_t> every,
                                    Numbers& values) {
  return {.field = field, .every = every, .receive = [&values](const Sample& sample) {
            values.push_back(sample.value.scalar());
          }};
}

inline Runner on_interpreter(const Circuit& circuit, RunOptions options) {
  return {Runtime(interpreter_config()), circuit, std::move(options)};
}

inline Numbers numbers_in_file(const std::filesystem::path& path) {
  return load_array(path).to_vector();
}

}  // namespace pinion::testing
