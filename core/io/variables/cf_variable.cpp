#include "core/io/variables/cf_variable.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <sstream>

#include "core/io/base/input_checks.hpp"
#include "core/io/base/time_units.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/io/variables/packing.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using Paths = std::set<std::string>;

std::string last_part_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// Finds the array that the array `user` means by `name`: in its own group, or in one above.
std::optional<std::string> resolve(const Paths& paths, std::string user, const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name.starts_with('/')) return paths.contains(name) ? std::optional(name) : std::nullopt;
  while (true) {
    user.erase(user.rfind('/') + 1);
    if (paths.contains(user + name)) return user + name;
    if (user.empty()) return std::nullopt;
    user.pop_back();
  }
}

/// Returns the names in an attribute that lists other arrays, such as "lat lon" or "crs: x y".
std::vector<std::string> names_in(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream words(list);
  for (std::string word; words >> word;) names.push_back(word.substr(0, word.find_first_of(":,")));
  return names;
}

Paths serving_arrays(const ArrayStore& store, const Paths& paths) {
  Paths serving;
  for (const std::string& path : paths) {
    std::vector<std::string> names;
    try {
      const std::unique_ptr<FileArray> array = store.open(path);
      names = array->dimensions();
      for (const char* list : {"coordinates", "bounds", "climatology", "grid_mapping"})
        std::ranges::copy(names_in(array->text(list)), std::back_inserter(names));
    } catch (const InputError&) {
      // An array that cannot be opened, such as one of text, matters only if it is chosen.
      continue;
    }
    for (const std::string& name : names) {
      if (const auto found = resolve(paths, path, name)) serving.insert(*found);
    }
  }
  return serving;
}

class CfVariable final : public Variable {
 public:
  CfVariable(std::shared_ptr<const ArrayStore> store, std::string path)
      : store_(std::move(store)),
        path_(std::move(path)),
        array_(store_->open(path_)),
        packing_(with_context(path_, [&] { return Packing(*array_); })) {}

  Shape shape() const override { return array_->shape(); }
  Origin origin() const override {
    return packing_.gives_bytes() ? Origin::bytes : Origin::numbers;
  }

  Array read(const Box& box) const override {
    Array values = array_->read(box);
    packing_.unpack(values);
    return values;
  }

  std::string axis_name(std::size_t axis) const override { return last_part_of(dimension(axis)); }

  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    return coordinate_in(dimension(axis), axis);
  }

  std::vector<Coordinate> auxiliary_coordinates(std::size_t axis) const override {
    std::vector<std::string> names = array_->attached_coordinates(axis);
    std::ranges::copy(names_in(array_->text("coordinates")), std::back_inserter(names));
    std::vector<Coordinate> found = coordinates_in(names, axis);
    if (axis > 0 || axis_name(0).empty()) return found;
    const std::optional<Coordinate> own = coordinate(0);
    if (!own || !parse_time_units(own->units)) add_unlisted_time(found, axis);
    return found;
  }

  std::vector<Coordinate> scalar_coordinates() const override {
    std::vector<Coordinate> found = coordinates_in(names_in(array_->text("coordinates")), {});
    add_unlisted_time(found, {});
    return found;
  }

  bool is_coordinate() const override {
    return shape().size() == 1 && axis_name(0) == last_part_of(path_);
  }

 private:
  /// The axis that a coordinate lies along. A scalar coordinate has none.
  using Axis = std::optional<std::size_t>;

  std::string dimension(std::size_t axis) const {
    const std::vector<std::string> names = array_->dimensions();
    return axis < names.size() ? names[axis] : "";
  }

  /// Reads the coordinates among some arrays, except for the axis's own.
  std::vector<Coordinate> coordinates_in(const std::vector<std::string>& names, Axis axis) const {
    std::vector<Coordinate> found;
    std::set<std::string> seen{axis ? axis_name(*axis) : ""};
    for (const std::string& name : names) {
      if (!seen.insert(last_part_of(name)).second) continue;
      if (auto one = coordinate_in(name, axis)) found.push_back(std::move(*one));
    }
    return found;
  }

  /// Many files do not declare their time as a coordinate. If `found` has no time, this adds the
  /// array named `time`, or else the only one that has dates.
  void add_unlisted_time(std::vector<Coordinate>& found, Axis axis) const {
    const auto is_named_time = [](const Coordinate& one) { return lowercase(one.name) == "time"; };
    if (std::ranges::any_of(found, [&](const Coordinate& one) {
          return is_named_time(one) || has_date(one.units);
        }))
      return;
    std::vector<std::string> names;
    for (const std::string& path : store_->paths()) {
      const std::string name = last_part_of(path);
      if (path == path_ || !path_.starts_with(path.substr(0, path.size() - name.size()))) continue;
      try {
        if (lowercase(name) == "time" || has_date(store_->open(path)->text("units")))
          names.push_back(name);
      } catch (const InputError&) {
        // An array that cannot be opened, or whose date is none, matters only if it is chosen.
        continue;
      }
    }
    std::vector<Coordinate> times = coordinates_in(names, axis);
    if (times.size() > 1) std::erase_if(times, std::not_fn(is_named_time));
    if (times.size() != 1) return;
    times[0].is_marked_as_time = true;
    found.push_back(std::move(times[0]));
  }

  /// Reads the array `name`, if it has one real number for each position along an axis.
  std::optional<Coordinate> coordinate_in(const std::string& name, Axis axis) const {
    if (name.empty()) return std::nullopt;
    const std::vector<std::string> all = store_->paths();
    const std::optional<std::string> path = resolve({all.begin(), all.end()}, path_, name);
    if (!path) return std::nullopt;
    const CfVariable other(store_, *path);
    const Shape length = other.shape();
    const bool fits = axis ? length == Shape{shape().at(*axis)} : squeezed(length).empty();
    if (other.array_->type().kind == StoredType::other || !fits) return std::nullopt;
    const bool is_along = !axis || name == dimension(*axis) ||
                          other.axis_name(0) == axis_name(*axis) ||
                          std::ranges::count(array_->attached_coordinates(*axis), name) > 0;
    if (!is_along) return std::nullopt;
    return with_context("the coordinate " + *path, [&] {
      constexpr std::int64_t longest = 1 << 26;
      if (axis && length[0] > longest)
        reject("it has {} values, and the limit is {}", length[0], longest);
      const FileArray& array = *other.array_;
      return Coordinate{.values = other.read({Shape(length.size()), length}).to_vector(),
                        .units = array.text("units"),
                        .calendar = array.text("calendar"),
                        .is_marked_as_time = lowercase(array.text("axis")) == "t" ||
                                             array.text("standard_name") == "time",
                        .name = last_part_of(*path)};
    });
  }

  std::shared_ptr<const ArrayStore> store_;
  std::string path_;
  std::unique_ptr<FileArray> array_;
  Packing packing_;
};

}  // namespace

std::string choose_variable(const ArrayStore& store, const std::string& name,
                            const std::string& noun) {
  const std::vector<std::string> all = store.paths();
  if (!name.empty()) {
    // The first slash is optional.
    const bool has_slashes = !all.empty() && all[0].starts_with('/');
    const std::string bare = name.substr(name.starts_with('/') ? 1 : 0);
    return choose_part(has_slashes ? '/' + bare : bare, all, noun);
  }
  const Paths serving = serving_arrays(store, {all.begin(), all.end()});
  std::vector<std::string> main = all;
  std::erase_if(main, [&](const std::string& path) { return serving.contains(path); });
  return choose_part("", main.empty() ? all : main, noun);
}

std::unique_ptr<Variable> open_cf_variable(std::shared_ptr<const ArrayStore> store,
                                           const std::string& path) {
  return std::make_unique<CfVariable>(std::move(store), path);
}

}  // namespace pinion::io
