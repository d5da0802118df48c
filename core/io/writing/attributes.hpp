// What every format says about a run and its fields, under the same names.
#pragma once

#include <array>
#include <map>

#include "core/io/hdf5/array_spec.hpp"
#include "core/io/writing/output.hpp"

namespace pinion::io::writing {

/// The attributes that hold the texts of a `RunInfo`.
inline constexpr std::array<std::pair<const char*, std::string RunInfo::*>, 4> run_attributes{
    {{"pinion_model", &RunInfo::model_name},
     {"pinion_model_text", &RunInfo::model_text},
     {"pinion_consts", &RunInfo::consts},
     {"pinion_params", &RunInfo::params}}};

/// The attributes that other programs have added or edited: a field's under the empty name, and
/// those of its coordinates under theirs.
using AddedAttributes = std::map<std::string, AttributeList>;

/// Returns the release, the model, and the consts and params. All are text.
AttributeList provenance_of(const RunInfo& run);
/// Returns the texts in which a field's run differs from the one that its file records.
AttributeList provenance_apart_from(const RunInfo& file, const RunInfo& run);

/// Returns whichever of `units` and `long_name` are not empty.
AttributeList description(const std::string& units, const std::string& long_name);
AttributeList description_of(const Output& output);
/// Returns the clock's `units`, and its `calendar` unless that is CF's default.
AttributeList clock_units_of(const RunInfo& run);

/// Returns `step`, the clock under its name, and the clock's units and calendar.
AttributeList attributes_of(const Moment& moment, const Output& output);

AttributeList operator+(AttributeList first, const AttributeList& second);

/// Appends underscores to a name until it is not taken.
template <class IsTaken>
std::string unused_name(std::string name, const IsTaken& is_taken) {
  while (is_taken(name)) name += '_';
  return name;
}

/// Replaces the characters that a coordinate's name cannot have in every format.
std::string portable_name(std::string name);

}  // namespace pinion::io::writing
