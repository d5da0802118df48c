#include "core/io/writing/attributes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pinion/version.hpp>

namespace pinion::io::writing {

AttributeList provenance_of(const RunInfo& run) {
  AttributeList attributes{{"source", "Pinion " + std::string(version())}};
  for (const auto& [name, text] : run_attributes) {
    if (!(run.*text).empty()) attributes.emplace_back(name, run.*text);
  }
  return attributes;
}

AttributeList provenance_apart_from(const RunInfo& file, const RunInfo& run) {
  AttributeList attributes;
  for (const auto& [name, text] : run_attributes) {
    if (run.*text != file.*text) attributes.emplace_back(name, run.*text);
  }
  return attributes;
}

AttributeList description(const std::string& units, const std::string& long_name) {
  AttributeList attributes;
  if (!units.empty()) attributes.emplace_back("units", units);
  if (!long_name.empty()) attributes.emplace_back("long_name", long_name);
  return attributes;
}

AttributeList description_of(const Output& output) {
  const FieldMetadata own = output.metadata();
  return description(own.units, own.long_name);
}

AttributeList clock_units_of(const RunInfo& run) {
  AttributeList attributes = description(run.metadata.clock->units, "");
  if (!run.calendar.empty() && run.calendar != "standard")
    attributes.emplace_back("calendar", run.calendar);
  return attributes;
}

AttributeList attributes_of(const Moment& moment, const Output& output) {
  AttributeList attributes{{"step", moment.step}};
  const std::optional<Metadata::Clock>& clock = output.run->metadata.clock;
  if (!clock || moment.clock.empty()) return attributes;
  // Readers give these attributes a meaning of their own.
  constexpr std::array reserved{"step",        "every",  "units", "long_name",
                                "coordinates", "source", "axis",  "calendar"};
  const std::string name = unused_name(portable_name(clock->name), [&](const std::string& one) {
    return std::ranges::count(reserved, one) > 0;
  });
  attributes.emplace_back(name, clock->differs_by_member ? AttributeValue(moment.clock)
                                                         : AttributeValue(moment.clock[0]));
  for (const auto& [key, text] : clock_units_of(*output.run))
    attributes.emplace_back(fmt::format("{}_{}", name, key), text);
  return attributes;
}

AttributeList operator+(AttributeList first, const AttributeList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string portable_name(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; }, '_');
  // Zarr reserves the names that start with two underscores.
  while (name.starts_with("__")) name.erase(0, 1);
  return name;
}

}  // namespace pinion::io::writing
