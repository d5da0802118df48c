#include "apps/cli/ensemble_options.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast.hpp>

#include "core/support/count.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

constexpr const char* sweep_form = "--sweep PARAM=A,B,... or PARAM=START:STOP:COUNT";

double parse_sweep_value(const std::string& text) {
  double value = 0;
  if (!boost::conversion::try_lexical_convert(boost::trim_copy(text), value))
    reject("'{}' is not a number; the form is {}", text, sweep_form);
  return value;
}

std::vector<double> parse_sweep_values(const std::string& text) {
  constexpr std::int64_t max_count = Ensemble::max_members;
  const bool is_range = text.find(':') != std::string::npos;
  Words parts;
  boost::split(parts, text, boost::is_any_of(is_range ? ":" : ","));
  std::vector<double> values;
  if (!is_range) {
    std::ranges::transform(parts, std::back_inserter(values), parse_sweep_value);
    return values;
  }
  if (parts.size() != 3) reject("a range has three parts; the form is {}", sweep_form);
  const double start = parse_sweep_value(parts[0]);
  const double stop = parse_sweep_value(parts[1]);
  const std::int64_t count = parse_count(parts[2], 1, "the count");
  if (count > max_count) reject("an ensemble has at most {} members", max_count);
  for (std::int64_t k = 0; k + 1 < count; ++k)
    values.push_back(start +
                     static_cast<double>(k) * ((stop - start) / static_cast<double>(count - 1)));
  values.push_back(count == 1 ? start : stop);
  return values;
}

}  // namespace

std::vector<Option> ensemble_options() {
  return {{"sweep", Option::repeated, "PARAM=VALUES",
           "Runs one member for each value of a param: A,B,... or START:STOP:COUNT. Several sweeps "
           "give their product. Fields gain a first axis of members."},
          {"members", Option::single, "N",
           "Runs N members of each kind, with independent random values."}};
}

std::optional<Ensemble> parse_ensemble(const CommandLine& line, const Model& model) {
  Ensemble ensemble{.members = line.count("members", 1)};
  for (const std::string& text : line.repeated("sweep")) {
    const auto [name, values] = split_assignment(text, sweep_form);
    if (model.consts.contains(name))
      reject(
          "cannot sweep '{}': it is a const, which is fixed at build time; declare it with param",
          name);
    for (const std::string& other : line.repeated("set")) {
      if (other.starts_with(name + '=')) reject("'{}' is given to both --set and --sweep", name);
    }
    ensemble.sweeps.push_back({name, with_context("--sweep " + text, [&values = values] {
                                 return parse_sweep_values(values);
                               })});
  }
  return ensemble.members || !ensemble.sweeps.empty() ? std::optional(ensemble) : std::nullopt;
}

}  // namespace pinion::cli
