// What `--print` and `--save` write.
#pragma once

#include <memory>
#include <pinion/simulation.hpp>

#include "apps/cli/command_line.hpp"
#include "core/support/files.hpp"

namespace pinion::cli {

/// One `--print` or `--save`.
struct OutputSpec {
  std::string field;
  /// Without one, the field is wanted once, at the end.
  std::optional<std::int64_t> every;
  /// Empty for standard output.
  std::string path;
};

/// Refuses a path that cannot be written.
std::vector<OutputSpec> parse_outputs(const CommandLine& line);

class Outputs {
 public:
  /// Refuses a field that cannot be read, or that its file's format cannot hold.
  Outputs(std::vector<OutputSpec> specs, const std::vector<FieldInfo>& fields);

  /// Of the outputs that have an interval.
  std::vector<Recording> recordings() const;

  void print_header() const;
  /// Writes the samples of a subscription to `recordings()`.
  void take(const Reply& reply);
  /// Writes what is wanted at the end.
  void end(const Simulation& simulation);
  /// Completes the files that have a time axis, with what they hold so far.
  void close();

 private:
  struct Output {
    OutputSpec spec;
    Shape shape;
    /// For one file with a leading time axis.
    std::unique_ptr<AtomicFile> series{};
    std::int64_t frames = 0;
    /// A number of the kind that the series holds.
    Array sample{};
  };

  void write(std::size_t number, std::int64_t time, const Array& value);
  void print_rows_before(std::int64_t time);

  std::vector<Output> outputs_;
  /// The cells not yet printed, by time and by output.
  std::map<std::int64_t, std::map<std::size_t, std::string>> rows_;
};

}  // namespace pinion::cli
