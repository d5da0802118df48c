#include "apps/serve/json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "apps/serve/http.hpp"

namespace pinion::serve {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t max_steps = 1'000'000'000'000;
constexpr std::int64_t max_radius = 1 << 20;
constexpr std::int64_t max_recording_seconds = 1'000'000'000;
constexpr std::size_t max_points = 1024;

/// Parses an object that may have only the given keys. Error messages show `form` as the model.
Json parse_object(const std::string& body, std::initializer_list<std::string_view> keys,
                  std::string_view form) {
  Json object = Json::parse(body.empty() ? "{}" : body, nullptr, false);
  if (!object.is_object()) refuse("the body must be JSON of the form {}", form);
  for (auto entry = object.begin(); entry != object.end(); ++entry) {
    if (std::ranges::count(keys, entry.key()) == 0)
      refuse("the body has the unknown key '{:.80}'; its form is {}", entry.key(), form);
  }
  return object;
}

const Json& member(const Json& object, const char* key) {
  if (!object.contains(key)) refuse("the body lacks the key '{}'", key);
  return object[key];
}

/// Describes a value for an error message. Lists are not written out, since they may be nested
/// deeply enough to overflow the stack.
std::string summary_of(const Json& value) {
  if (value.is_array()) return fmt::format("a list of {}", value.size());
  return value.is_object() ? "an object" : fmt::format("{:.40}", value.dump(-1, ' ', true));
}

std::int64_t whole_number(const Json& value, std::int64_t max_value, std::string_view what) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number > static_cast<double>(max_value) || number != std::floor(number))
    refuse("{} must be a whole number from 0 to {}, but got {}", what, max_value,
           summary_of(value));
  return static_cast<std::int64_t>(number);
}

Shape one_for_each_axis(const Json& list, const FieldInfo& field, std::int64_t max_value,
                        std::string_view what) {
  if (!list.is_array() || list.size() != field.type.shape.size()) {
    refuse("{} needs a number for each axis of '{}', a {}, but got {}", what, field.name,
           to_string(field.type), summary_of(list));
  }
  Shape numbers;
  for (const Json& item : list) numbers.push_back(whole_number(item, max_value, what));
  return numbers;
}

/// Parses the value of one point, which is nested lists of the tensor's shape.
Array tensor_of(const Json& value, const FieldInfo& field, Precision precision) {
  const auto refuse_item = [&](const Json& item) {
    refuse(
        "'{}' is a {}, and takes {}, but got {}", field.name, to_string(field.type),
        field.type.tensor.empty() ? "a number" : "numbers of shape " + to_string(field.type.tensor),
        summary_of(item));
  };
  const auto real_of = [&](const Json& item) {
    if (!item.is_number()) refuse_item(item);
    const double number = item.get<double>();
    if (precision == Precision::f32 && std::abs(number) > std::numeric_limits<float>::max())
      refuse("{} is beyond the range of f32", number);
    return number;
  };

  std::vector<const Json*> items{&value};
  for (const std::int64_t length : field.type.tensor) {
    for (const Json* list : std::exchange(items, {})) {
      if (!list->is_array() || std::ssize(*list) != length) refuse_item(*list);
      for (const Json& item : *list) items.push_back(&item);
    }
  }
  Array tensor = Array::zeros(field.type.tensor, Precision::f64, field.type.element);
  for (std::size_t k = 0; k < items.size(); ++k) {
    const Json& item = *items[k];
    const bool is_pair = tensor.is_complex() && item.is_array() && item.size() == 2;
    tensor.set(k, is_pair ? std::complex(real_of(item[0]), real_of(item[1])) : real_of(item));
  }
  return tensor;
}

}  // namespace

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::int64_t count_in(const std::string& body) {
  const Json object = parse_object(body, {"count"}, R"({"count": N})");
  return object.contains("count") ? whole_number(object["count"], max_steps, "the count") : 1;
}

Array value_in(const std::string& body, const FieldInfo& field, Precision precision) {
  const Json object = parse_object(body, {"value"}, R"({"value": X})");
  return tensor_of(member(object, "value"), field, precision);
}

Stroke stroke_in(const std::string& body, const FieldInfo& field, Precision precision) {
  const Json object = parse_object(body, {"points", "radius", "value"},
                                   R"({"points": [[ROW, COLUMN], ...], "radius": R, "value": X})");
  const Json& points = member(object, "points");
  if (!points.is_array() || points.empty() || points.size() > max_points)
    refuse("a stroke needs a list of 1 to {} points, but got {}", max_points, summary_of(points));
  const Json& radius = member(object, "radius");

  Stroke stroke{{},
                radius.is_array()
                    ? one_for_each_axis(radius, field, max_radius, "a radius")
                    : Shape(field.type.shape.size(), whole_number(radius, max_radius, "a radius")),
                tensor_of(member(object, "value"), field, precision)};
  for (const Json& point : points)
    stroke.centres.push_back(one_for_each_axis(point, field, field.type.points(), "a position"));
  return stroke;
}

RecordingRequest recording_in(const std::string& body) {
  const Json object =
      parse_object(body, {"fields", "seconds"}, R"({"fields": [NAME, ...], "seconds": S})");
  RecordingRequest request;
  if (object.contains("seconds")) {
    request.duration =
        std::chrono::seconds(whole_number(object["seconds"], max_recording_seconds, "the seconds"));
  }
  if (!object.contains("fields")) return request;
  const Json& fields = object["fields"];
  if (!fields.is_array() ||
      !std::all_of(fields.begin(), fields.end(), std::mem_fn(&Json::is_string)))
    refuse("the fields must be a list of names, but got {}", summary_of(fields));
  fields.get_to(request.fields);
  return request;
}

}  // namespace pinion::serve
