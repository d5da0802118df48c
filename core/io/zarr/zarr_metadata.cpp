#include "core/io/zarr/zarr_metadata.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>

#include "core/io/base/input_file.hpp"
#include "core/io/base/npy.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using Json = nlohmann::json;

/// Puts quotes around NaN and the infinities. Refuses deep nesting, since copying JSON recurses.
std::string strict_json(std::string_view text) {
  constexpr int deepest = 200;
  std::string strict;
  int depth = 0;
  bool is_in_string = false;
  while (!text.empty()) {
    const char c = text[0];
    std::string_view token = text.substr(0, is_in_string && c == '\\' ? 2 : 1);
    if (c == '"') is_in_string = !is_in_string;
    if (!is_in_string) {
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
      if (depth > deepest) reject("it is nested more than {} deep", deepest);
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (text.starts_with(word)) token = word;
      }
    }
    strict += token.size() > 2 ? fmt::format("\"{}\"", token) : std::string(token);
    text.remove_prefix(token.size());
  }
  return strict;
}

/// Makes the type of NumPy's dates or durations in a unit such as "ns". It has no numbers if CF has
/// no such unit.
ZarrType time_type(const std::string& name, bool is_date, const std::string& unit) {
  const std::map<std::string, std::string> units{
      {"D", "days"},          {"h", "hours"},         {"m", "minutes"},     {"s", "seconds"},
      {"ms", "milliseconds"}, {"us", "microseconds"}, {"ns", "nanoseconds"}};
  if (!units.contains(unit)) return {.name = name};
  return {'i', 8, name, units.at(unit) + (is_date ? " since 1970-01-01" : "")};
}

/// Parses a type as NumPy describes it, such as "<f4" or "<M8[ns]".
ZarrType numpy_type_of(const std::string& name) {
  if (name.size() > 5 && (name[1] == 'M' || name[1] == 'm'))
    return time_type(name, name[1] == 'M', name.substr(4, name.size() - 5));
  for (const std::string_view code :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"}) {
    if (name.find_first_of("<>|") == 0 && name.substr(1) == code)
      return {name[1], std::stoul(name.substr(2)), name};
  }
  return {.name = name};
}

ZarrType format_3_type_of(const Json& type) {
  const std::string name = type.is_object() ? type.at("name") : type;
  if (name == "numpy.datetime64" || name == "numpy.timedelta64") {
    const Json& settings = type.at("configuration");
    if (settings.value("scale_factor", Json(1)) != 1) return {.name = name};
    return time_type(name, name == "numpy.datetime64", settings.at("unit"));
  }
  if (name == "bool") return {'b', 1, name};
  for (const char* family : {"int", "uint", "float", "complex"}) {
    for (const int bytes : {1, 2, 4, 8, 16}) {
      if (name != fmt::format("{}{}", family, 8 * bytes)) continue;
      ZarrType found = numpy_type_of(fmt::format("<{}{}", family[0], bytes));
      found.name = name;
      return found;
    }
  }
  return {.name = name};
}

std::vector<std::string> dimension_names_in(const Json& list) {
  std::vector<std::string> names;
  for (const Json& name : list) names.push_back(name.is_string() ? name.get<std::string>() : "");
  return names;
}

/// Converts a fill value, or one part of a complex one that has `bytes` bytes.
double real_fill(const Json& value, std::size_t bytes) {
  if (value.is_null()) return 0;
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_string()) return value.get<double>();
  const std::string text = value;
  if (text == "NaN" || text == "NaT") return std::nan("");
  if (text == "Infinity" || text == "-Infinity") return text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
  std::uint64_t bits = 0;
  const char* end = text.data() + text.size();
  if (!text.starts_with("0x") || std::from_chars(text.data() + 2, end, bits, 16).ptr != end)
    reject("its fill value '{}' is not a number", text.substr(0, 40));
  return decode_npy_data({fmt::format("<f{}", bytes), false, {}},
                         as_text(std::as_bytes(std::span(&bits, 1))))
      .scalar();
}

}  // namespace

Json read_zarr_json(const std::filesystem::path& path) {
  return with_context(path.filename().string(), [&] {
    constexpr std::uint64_t longest = 64 << 20;
    const InputFile file(path);
    if (file.size() > longest) reject("it is larger than the limit of {}", format_bytes(longest));
    Json json =
        with_zarr_json([&] { return Json::parse(strict_json(file.read(0, file.size()).view())); });
    if (!json.is_object()) reject("its metadata are damaged: they are not a JSON object");
    return json;
  });
}

Shape zarr_lengths(const Json& list, std::int64_t least) {
  const auto is_length = [&](const Json& one) {
    return one.is_number_integer() && one.get<double>() >= static_cast<double>(least) &&
           one.get<double>() < 0x1p56;
  };
  if (!list.is_array() || list.size() > 32 || !std::all_of(list.begin(), list.end(), is_length))
    reject("its metadata are damaged: {} is not a shape", list.dump().substr(0, 80));
  return list.get<Shape>();
}

std::vector<ZarrCodec> zarr_codecs(const Json& list) {
  constexpr std::string_view prefix = "numcodecs.";
  std::vector<ZarrCodec> codecs;
  for (const Json& codec : list) {
    std::string name = codec.is_object() ? codec.at("name") : codec;
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
    codecs.push_back(
        {name, codec.contains("configuration") ? codec["configuration"] : Json::object()});
  }
  return codecs;
}

ZarrMetadata::ZarrMetadata(const std::filesystem::path& folder) {
  std::error_code error;
  format = std::filesystem::exists(folder / "zarr.json", error) ? 3 : 2;
  const Json json = read_zarr_json(folder / (format == 3 ? "zarr.json" : ".zarray"));
  if (format == 2 && std::filesystem::exists(folder / ".zattrs", error))
    attributes = read_zarr_json(folder / ".zattrs");
  with_zarr_json([&] {
    if (json.at("zarr_format") != format)
      reject("it has Zarr format {}, and only 2 and 3 are read", json["zarr_format"].dump());
    shape = zarr_lengths(json.at("shape"), 0);
    fill_value = json.at("fill_value");
    format == 3 ? read_format_3(json) : read_format_2(json);
  });
  if (chunk.size() != shape.size()) {
    reject("its metadata are damaged: the chunks {} do not fit the shape {}", to_string(chunk),
           to_string(shape));
  }
  if (separator_ != "." && separator_ != "/")
    reject("its metadata are damaged: '{}' cannot separate the indices of chunks", separator_);
  if (dimensions.size() != shape.size()) dimensions.clear();
}

void ZarrMetadata::read_format_2(const Json& json) {
  chunk = zarr_lengths(json.at("chunks"), 1);
  type = json.at("dtype").is_string() ? numpy_type_of(json["dtype"]) : ZarrType{.name = "records"};
  const Json separator = json.value("dimension_separator", Json());
  separator_ = separator.is_null() ? "." : separator.get<std::string>();
  dimensions = dimension_names_in(attributes.value("_ARRAY_DIMENSIONS", Json()));

  if (json.at("order") == "F") {
    Shape order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    codecs.push_back({"transpose", {{"order", order}}});
  } else if (json["order"] != "C") {
    reject("its metadata are damaged: the order is neither C nor F");
  }
  codecs.push_back({"bytes", {{"endian", type.name.starts_with('>') ? "big" : "little"}}});
  for (const Json& filter : json.value("filters", Json()))
    codecs.push_back({filter.at("id"), filter});
  const Json& compressor = json.at("compressor");
  if (!compressor.is_null()) codecs.push_back({compressor.at("id"), compressor});
}

void ZarrMetadata::read_format_3(const Json& json) {
  const Json& grid = json.at("chunk_grid");
  if (grid.at("name") != "regular")
    reject("its chunk grid is {}, and only a regular one is read", grid["name"].dump());
  if (!json.value("storage_transformers", Json()).empty())
    reject("it has storage transformers, which are not read");
  chunk = zarr_lengths(grid.at("configuration").at("chunk_shape"), 1);
  type = format_3_type_of(json.at("data_type"));
  codecs = zarr_codecs(json.at("codecs"));
  if (json.value("attributes", Json()).is_object()) attributes = json["attributes"];
  dimensions = dimension_names_in(json.value("dimension_names", Json()));

  const ZarrCodec keys = zarr_codecs(Json::array({json.at("chunk_key_encoding")}))[0];
  if (keys.name != "default" && keys.name != "v2")
    reject("its chunk key encoding is '{}', and only 'default' and 'v2' are read", keys.name);
  has_key_prefix_ = keys.name == "default";
  separator_ = keys.settings.value("separator", has_key_prefix_ ? "/" : ".");
}

std::string ZarrMetadata::key_of(const Shape& index) const {
  if (index.empty()) return has_key_prefix_ ? "c" : "0";
  return fmt::format("{}{}", has_key_prefix_ ? "c" + separator_ : "", fmt::join(index, separator_));
}

Array zarr_fill(const Json& value, const ZarrType& type) {
  const bool is_complex = type.kind == 'c';
  const std::size_t bytes = is_complex ? type.bytes / 2 : type.bytes;
  const bool is_single = bytes == 4 && (is_complex || type.kind == 'f');
  Array fill = Array::zeros({}, is_single ? Precision::f32 : Precision::f64,
                            is_complex ? Element::complex : Element::real);
  with_zarr_json([&] {
    fill.set(0, is_complex && value.is_array()
                    ? std::complex(real_fill(value.at(0), bytes), real_fill(value.at(1), bytes))
                    : real_fill(value, bytes));
  });
  return fill;
}

}  // namespace pinion::io
