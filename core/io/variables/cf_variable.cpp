#include "core/io/variables/cf_variable.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "core/io/base/input_checks.hpp"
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
      const std::unique_ptr<StoredArray> array = store.open(path);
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
    std::vector<Coordinate> found;
    std::vector<std::string> names = array_->attached_coordinates(axis);
    std::ranges::copy(names_in(array_->text("coordinates")), std::back_inserter(names));
    std::set<std::string> seen{axis_name(axis)};
    for (const std::string& name : names) {
      if (!seen.insert(last_part_of(name)).second) continue;
      if (auto one = coordinate_in(name, axis)) found.push_back(std::move(*one));
    }
    return found;
  }

 private:
  std::string dimension(std::size_t axis) const {
    const std::vector<std::string> names = array_->dimensions();
    return axis < names.size() ? names[axis] : "";
  }

  /// Reads the array `name`, if it has one real number for each position along an axis.
  std::optional<Coordinate> coordinate_in(const std::string& name, std::size_t axis) const {
    if (name.empty()) return std::nullopt;
    const std::vector<std::string> all = store_->paths();
    const std::optional<std::string> path = resolve({all.begin(), all.end()}, path_, name);
    if (!path) return std::nullopt;
    const Shape length{shape().at(axis)};
    const CfVariable other(store_, *path);
    if (other.array_->type().kind == StoredType::other || other.shape() != length)
      return std::nullopt;
    const bool is_along = name == dimension(axis) || other.axis_name(0) == axis_name(axis) ||
                          std::ranges::count(array_->attached_coordinates(axis), name) > 0;
    if (!is_along) return std::nullopt;
    return with_context("the coordinate " + *path, [&] {
      constexpr std::int64_t longest = 1 << 26;
      if (length[0] > longest) reject("it has {} values, and the limit is {}", length[0], longest);
      const StoredArray& array = *other.array_;
      return Coordinate{.values = other.read({{0}, length}).to_vector(),
                        .units = array.text("units"),
                        .calendar = array.text("calendar"),
                        .is_marked_as_time = lowercase(array.text("axis")) == "t" ||
                                             array.text("standard_name") == "time",
                        .name = last_part_of(*path)};
    });
  }

  std::shared_ptr<const ArrayStore> store_;
  std::string path_;
  std::unique_ptr<StoredArray> array_;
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
