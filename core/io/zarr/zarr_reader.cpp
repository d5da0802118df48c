#include "core/io/zarr/zarr_reader.hpp"

#include <algorithm>
#include <cstring>

#include "core/io/base/base64.hpp"
#include "core/io/variables/cf_variable.hpp"
#include "core/io/zarr/zarr_chunks.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

namespace fs = std::filesystem;

enum class ZarrNode : std::uint8_t { none, array, group };

bool has_entry(const fs::path& folder, const char* name) {
  std::error_code error;
  return fs::exists(folder / name, error);
}

ZarrNode node_at(const fs::path& folder) {
  if (has_entry(folder, "zarr.json")) {
    const nlohmann::json kind = read_zarr_json(folder / "zarr.json")["node_type"];
    return kind == "group" ? ZarrNode::group : ZarrNode::array;
  }
  if (has_entry(folder, ".zarray")) return ZarrNode::array;
  return has_entry(folder, ".zgroup") ? ZarrNode::group : ZarrNode::none;
}

Attribute attribute_from(const nlohmann::json& value) {
  if (value.is_string()) return {.text = value.get<std::string>()};
  if (value.is_boolean()) return {.text = value.dump()};
  Attribute attribute{.type = {StoredType::signed_integer, 8}};
  for (const nlohmann::json& one : value) {
    if (one.is_number()) attribute.numbers.push_back(one.get<double>());
    if (one.is_number_float()) attribute.type.kind = StoredType::real;
  }
  return attribute;
}

class ZarrArray final : public FileArray {
 public:
  ZarrArray(fs::path folder, std::string name)
      : folder_(std::move(folder)),
        name_(std::move(name)),
        metadata_(with_context(name_, [&] { return ZarrMetadata(folder_); })) {}

  Shape shape() const override { return metadata_.shape; }
  std::vector<std::string> dimensions() const override { return metadata_.dimensions; }
  Convention convention() const override {
    return metadata_.dimensions.empty() ? Convention::none : Convention::cf;
  }

  StoredType type() const override {
    switch (metadata_.type.kind) {
      case 'b':
      case 'i': return {StoredType::signed_integer, metadata_.type.bytes};
      case 'u': return {StoredType::unsigned_integer, metadata_.type.bytes};
      case 'f': return {StoredType::real, metadata_.type.bytes};
      default: return {};
    }
  }

  std::optional<Attribute> attribute(const std::string& name) const override {
    const std::string& time_units = metadata_.type.time_units;
    if (name == "units" && !time_units.empty()) return Attribute{.text = time_units};
    if (name == "_FillValue") {
      if (const std::optional<double> marker = missing_marker())
        return Attribute{{*marker}, type()};
    }
    const auto found = metadata_.attributes.find(name);
    if (found == metadata_.attributes.end() || found->is_null()) return std::nullopt;
    return attribute_from(*found);
  }

  // The type and the codecs are checked only here, so that an array of labels does no harm.
  Array read(const Box& box) const override {
    return with_context(name_, [&] {
      if (!chunks_) chunks_.emplace(folder_, metadata_);
      return chunks_->read(box);
    });
  }

 private:
  /// Returns the number that marks missing data, where that is not a plain attribute.
  std::optional<double> missing_marker() const {
    // NumPy's "not a time" is the least integer.
    if (!metadata_.type.time_units.empty()) return -0x1p63;
    if (type().kind == StoredType::other || metadata_.type.kind == 'b') return std::nullopt;
    // In format 2, xarray keeps the marker as the fill value, which for others is only a default.
    if (metadata_.format == 2 && metadata_.attributes.contains("_ARRAY_DIMENSIONS") &&
        !metadata_.fill_value.is_null())
      return zarr_fill(metadata_.fill_value, metadata_.type).scalar();
    // In format 3, it writes a float's marker as the base64 of a double.
    const nlohmann::json given = metadata_.attributes.value("_FillValue", nlohmann::json());
    const std::string text = given.is_string() ? given.get<std::string>() : "";
    const std::string bytes = from_base64(text);
    double marker = 0;
    if (!text.ends_with('=') || bytes.size() != sizeof marker) return std::nullopt;
    std::memcpy(&marker, bytes.data(), sizeof marker);
    return marker;
  }

  fs::path folder_;
  std::string name_;
  ZarrMetadata metadata_;
  mutable std::optional<ZarrChunks> chunks_;
};

/// The arrays in a group and in its subgroups. Links to folders are not followed, so that no path
/// leads out of the store.
class ZarrStore final : public ArrayStore {
 public:
  explicit ZarrStore(fs::path root) : root_(std::move(root)) { list(""); }
  /// Makes a store of one array in a folder that is no group.
  ZarrStore(fs::path folder, const std::string& array) : root_(std::move(folder)), paths_{array} {}

  std::vector<std::string> paths() const override { return paths_; }
  std::unique_ptr<FileArray> open(const std::string& path) const override {
    return std::make_unique<ZarrArray>(root_ / path, "the array " + path);
  }

 private:
  void list(const std::string& group) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(root_ / group, error), end; entry != end;
         entry.increment(error)) {
      std::error_code ignored;
      if (fs::is_directory(entry->symlink_status(ignored)))
        names.push_back(entry->path().filename());
    }
    if (error) reject("cannot list the group '{}': {}", group, error.message());
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const std::string path = group + name;
      const ZarrNode node = node_or_damaged_array(root_ / path);
      if (node == ZarrNode::array) paths_.push_back(path);
      if (node == ZarrNode::group) list(path + '/');
    }
  }

  /// Damaged metadata are reported when their array is opened, so that the others can be read.
  static ZarrNode node_or_damaged_array(const fs::path& folder) {
    try {
      return node_at(folder);
    } catch (const InputError&) {
      return ZarrNode::array;
    }
  }

  fs::path root_;
  std::vector<std::string> paths_;
};

}  // namespace

bool is_zarr(const fs::path& path) {
  return has_entry(path, "zarr.json") || has_entry(path, ".zarray") || has_entry(path, ".zgroup");
}

std::unique_ptr<Variable> open_zarr(const fs::path& path, const std::string& part) {
  if (node_at(path) == ZarrNode::group) {
    const auto store = std::make_shared<ZarrStore>(path);
    return open_cf_variable(store, choose_variable(*store, part, "array"));
  }
  if (!part.empty())
    reject("it is one array, and has no parts, such as '{}', to choose from", part);
  // An array that is named by its own folder still has its coordinates in the group around it.
  const fs::path folder = resolved_path(path);
  const fs::path parent = folder.parent_path();
  const std::string name = folder.filename();
  return open_cf_variable(is_zarr(parent) ? std::make_shared<ZarrStore>(parent)
                                          : std::make_shared<ZarrStore>(parent, name),
                          name);
}

}  // namespace pinion::io
