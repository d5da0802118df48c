#include "core/io/writing/stored_attributes.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <pinion/error.hpp>

#include "core/io/hdf5/hdf5_reader.hpp"
#include "core/io/zarr/zarr_metadata.hpp"

namespace pinion::io::writing {
namespace {

std::optional<AttributeValue> hdf5_value(const Hdf5Reader& file, const std::string& object,
                                         const std::string& name) try {
  const Attribute found = file.attribute(object, name).value_or(Attribute{});
  const std::vector<double>& reals = found.numbers;
  if (reals.empty()) return file.text(object, name);
  if (!found.type.is_integer()) return reals.size() == 1 ? AttributeValue(reals[0]) : reals;
  // The reader gives doubles, which may have rounded a larger integer.
  if (std::ranges::any_of(reals, [](double one) { return std::abs(one) >= 0x1p53; }))
    return std::nullopt;
  const std::vector<std::int64_t> integers(reals.begin(), reals.end());
  return integers.size() == 1 ? AttributeValue(integers[0]) : integers;
} catch (const InputError&) {
  return std::nullopt;
}

std::optional<AttributeValue> zarr_value(const nlohmann::json& value) {
  // The parser gives these texts for numbers that JSON cannot hold.
  if (value == "NaN" || value == "Infinity" || value == "-Infinity") return std::nullopt;
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  if (!value.is_array() || !std::ranges::all_of(value, &nlohmann::json::is_number))
    return std::nullopt;
  if (std::ranges::all_of(value, &nlohmann::json::is_number_integer))
    return value.get<std::vector<std::int64_t>>();
  return value.get<std::vector<double>>();
}

}  // namespace

StoredAttributes hdf5_attributes(const Hdf5Reader& file, const std::string& object) {
  StoredAttributes all;
  for (const std::string& name : file.attributes(object))
    all.emplace_back(name, hdf5_value(file, object, name));
  return all;
}

StoredAttributes zarr_attributes_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(folder / "zarr.json", ignored)) return {};
  const auto node = read_zarr_json(folder / "zarr.json");
  if (!node.contains("attributes")) return {};
  StoredAttributes all;
  for (const auto& attribute : node["attributes"].items())
    all.emplace_back(attribute.key(), zarr_value(attribute.value()));
  return all;
}

}  // namespace pinion::io::writing
