// Arranges the fields of a file along named dimensions with coordinates, as the CF conventions do.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "core/io/writing/record.hpp"

namespace pinion::io::writing {

struct CoordinateArray {
  enum Role : std::uint8_t { axis, members, sweep, steps, clock };

  Role role;
  /// The name that it gets if that is free.
  std::string name;
  AttributeList attributes;
  Numeric numeric;
  Shape shape;
  /// Returns the value at a position in C order.
  std::function<double(std::int64_t)> value;
  /// The name of the dimension of members, for a clock that differs among them.
  std::string across{};
  /// Its name in the file.
  std::string array{};

  /// Whether it has these values from the position `first` on. NaN equals NaN.
  bool has_values(std::int64_t first, const Array& values) const;
};

struct Dimension {
  enum Kind : std::uint8_t {
    space,
    time,
    moment,  ///< A single time, whose coordinates lie along no dimension.
  };

  Kind kind;
  /// It is empty until the layout has the dimension, unless that has no coordinates.
  std::string name;
  std::int64_t length;
  /// The first one has the dimension's name, and the others are auxiliary.
  std::vector<CoordinateArray> coordinates{};

  std::vector<std::string> dimensions_of(const CoordinateArray& coordinate) const;
  const CoordinateArray* find(CoordinateArray::Role role) const;

  using Sink = std::function<void(const ArraySpec&, std::span<const std::byte>)>;
  /// Hands over a coordinate's values: all at once, or along time as several runs of frames.
  void write(const CoordinateArray& coordinate, int compression, const Sink& sink) const;
};

struct FieldLayout {
  Record* record;
  /// Its time or moment comes first, if it has one. The array's axes follow.
  std::vector<const Dimension*> dimensions{};

  std::vector<std::string> dimension_names() const;
  std::vector<std::string> auxiliary_coordinates() const;
  bool has_time_coordinates() const {
    return !dimensions.empty() && dimensions[0]->kind != Dimension::space;
  }
};

class Layout {
 public:
  /// Says whether the file has something else under the name that a coordinate would get.
  using IsTaken = std::function<bool(const std::string& name, const CoordinateArray&)>;
  /// What gives the time of a field that is no series. Scalar coordinates are used only if all
  /// fields are of one and the same time.
  enum SingleTimes : std::uint8_t { as_attributes, as_scalar_coordinates };

  /// The records must outlive the layout.
  Layout(const std::vector<Record*>& records, SingleTimes single_times, IsTaken is_taken = {});
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const std::deque<Dimension>& dimensions() const { return dimensions_; }
  const std::vector<FieldLayout>& fields() const { return fields_; }
  /// Returns the attributes that other programs gave a coordinate, in the file of an earlier run.
  AttributeList added_to(const CoordinateArray& coordinate, const Dimension& dimension) const;

 private:
  const Dimension& find_or_add(Dimension wanted);
  std::string take_name(const std::string& name, const CoordinateArray* coordinate);
  const Dimension& members_of(const Output& output);
  const Dimension& time_of(const Record& record);
  const Dimension& axis_of(const Output& output, std::size_t axis);

  IsTaken is_taken_;
  std::set<std::string> taken_;
  /// The names of axes, clocks and sweeps, which come before the names that Pinion makes up.
  std::set<std::string> declared_;
  /// For each axis of the arrays, the lengths that it has where it is not declared.
  std::map<std::size_t, std::set<std::int64_t>> bare_lengths_;
  std::map<std::string, const Dimension*> bare_;
  std::deque<Dimension> dimensions_;
  std::vector<FieldLayout> fields_;
};

}  // namespace pinion::io::writing
