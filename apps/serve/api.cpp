#include "apps/serve/api.hpp"

#include <algorithm>
#include <pinion/files.hpp>
#include <pinion/image.hpp>

#include "apps/serve/json.hpp"
#include "apps/serve/response_json.hpp"
#include "apps/serve/text.hpp"

namespace pinion::serve {

struct Api::Call {
  const HttpRequest& request;
  /// The part of the path that matched {name} in the route.
  std::string name;

  std::string json() const { return request.read_body(max_json_bytes); }
  std::string index() const { return request.parameter("index").value_or(""); }
  RealSpan reals(std::int64_t count) const {
    return parse_reals(request.parameter("reals").value_or(""), count);
  }
};

struct Api::Route {
  std::string_view method;
  std::string_view path;
  HttpResponse (Api::*answer)(const Call&);
  std::vector<std::string_view> parameters{};

  /// Returns the text that matches {name}, which is empty if the route has no such part. Returns
  /// nothing if the path does not match.
  std::optional<std::string> match(std::string_view given) const {
    constexpr std::string_view slot = "{name}";
    const std::size_t start = path.find(slot);
    if (start == std::string_view::npos) return given == path ? std::optional("") : std::nullopt;
    const std::string_view ending = path.substr(start + slot.size());
    if (given.size() <= start + ending.size() || !given.starts_with(path.substr(0, start)) ||
        !given.ends_with(ending))
      return std::nullopt;
    const std::string name(given.substr(start, given.size() - start - ending.size()));
    return name.find('/') == std::string::npos ? std::optional(name) : std::nullopt;
  }

  void check_query(const HttpRequest& request) const {
    for (const auto& [name, value] : request.query) {
      if (std::ranges::count(parameters, name) == 0) {
        refuse("{} has no parameter '{}'; it takes {}", path, name,
               parameters.empty() ? "none" : fmt::to_string(fmt::join(parameters, ", ")));
      }
      if (request.query.count(name) > 1) refuse("the parameter '{}' is given twice", name);
    }
  }
};

namespace {

constexpr const char* json_type = "application/json";

ImageStyle style_in(const HttpRequest& request) {
  ImageStyle style;
  style.colormap = request.parameter("colormap").value_or(style.colormap);
  if (const std::optional<std::string> text = request.parameter("range")) {
    const std::vector<std::string_view> ends = split(*text, ',');
    const auto low = to_number<double>(ends.front());
    const auto high = to_number<double>(ends.back());
    if (ends.size() != 2 || !low || !high) refuse("a range is LOW,HIGH, but got '{}'", *text);
    style.range = {*low, *high};
  }
  return style;
}

/// Parses an .npy body. For a colour field, bytes are levels from 0 to 255, as with `--sensor`.
Array values_in_npy(std::string_view npy, const FieldType& type) {
  Array values = from_npy(npy);
  const bool has_bytes = npy.substr(0, npy.find('}', 12)).find("u1") != std::string_view::npos;
  if (type.element == Element::color && has_bytes) {
    for (std::size_t k = 0; k < values.size(); ++k) values.set(k, values[k] / 255);
  }
  return values;
}

}  // namespace

std::span<const Api::Route> Api::routes() {
  static const std::vector<Route> all{
      {"GET", "/api/status", &Api::get_status},
      {"POST", "/api/step", &Api::step},
      {"POST", "/api/run", &Api::run},
      {"POST", "/api/stop", &Api::stop},
      {"POST", "/api/reset", &Api::reset},
      {"PUT", "/api/params/{name}", &Api::set_param},
      {"GET", "/api/fields", &Api::get_fields},
      {"GET", "/api/fields/{name}.npy", &Api::get_npy, {"index"}},
      {"GET", "/api/fields/{name}.json", &Api::get_json, {"index"}},
      {"GET", "/api/fields/{name}.png", &Api::get_png, {"index", "colormap", "range"}},
      {"GET", "/api/fields/{name}/summary", &Api::get_summary, {"index", "reals"}},
      {"POST", "/api/record", &Api::record},
      {"GET", "/api/fields/{name}/history", &Api::get_history, {"reals"}},
      {"PUT", "/api/fields/{name}", &Api::write_field},
      {"POST", "/api/fields/{name}/paint", &Api::paint},
      {"GET", "/api/metadata", &Api::get_metadata},
      {"GET", "/api/graph", &Api::get_graph},
      {"GET", "/api/colormaps", &Api::get_colormaps},
      {"GET", "/metrics", &Api::get_metrics}};
  return all;
}

Api::Api(Service& service, const Counters& counters, std::string model, const Config& config)
    : service_(service),
      counters_(counters),
      model_(std::move(model)),
      precision_(service.simulation().status().precision),
      max_graph_fields_(config.max_layout_probed_fields) {}

HttpResponse Api::answer(const HttpRequest& request) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  for (const Route& route : routes()) {
    const std::optional<std::string> name = route.match(request.path);
    if (!name || route.method != method) continue;
    route.check_query(request);
    return (this->*route.answer)({request, *name});
  }
  for (const Route& route : routes()) {
    if (!route.match(request.path)) continue;
    if (route.answer == &Api::write_field && method == "GET")
      throw HttpError(HttpStatus::not_found, "a field is read as NAME.npy, NAME.json or NAME.png");
    throw HttpError::wrong_method(request.method, route.method);
  }
  throw HttpError(HttpStatus::not_found, "there is no route {}; /openapi.yaml lists them",
                  request.path);
}

// Control

HttpResponse Api::with_status(const ServiceStatus& status) const {
  return {json_type, status_json(status, model_)};
}

HttpResponse Api::get_status(const Call& /*call*/) { return with_status(service_.status()); }

HttpResponse Api::step(const Call& call) {
  return with_status(
      service_.command({.steps = count_in(call.json())}, call.request.has_client_left));
}

HttpResponse Api::run(const Call& /*call*/) { return with_status(service_.command({.run = true})); }

HttpResponse Api::stop(const Call& /*call*/) { return with_status(service_.stop()); }

HttpResponse Api::reset(const Call& /*call*/) {
  // Without a stop, the reset would wait for steps whose result it discards, and hold up all reads.
  service_.stop();
  return with_status(service_.command({.reset = true}));
}

// Changes

const FieldInfo& Api::writable(const std::string& name) const {
  const FieldInfo& field = service_.field(name);
  if (field.role != FieldRole::state && field.role != FieldRole::sensor)
    refuse("only a state or sensor can be written, but '{}' is a {}", name, to_string(field.role));
  return field;
}

HttpResponse Api::set_param(const Call& call) {
  const FieldInfo& field = service_.field(call.name);
  if (field.role != FieldRole::param)
    refuse("'{}' is a {}, and not a param", field.name, to_string(field.role));
  return with_status(
      service_.command({.sets = {{field.name, value_in(call.json(), field, precision_)}}}));
}

HttpResponse Api::write_field(const Call& call) {
  const FieldInfo& field = writable(call.name);
  const std::int64_t max_bytes = 8 * reals_in(field.type) + max_json_bytes;
  const Lease memory = reserve_memory(2 * max_bytes);
  Request request;
  request.writes[field.name] = values_in_npy(call.request.read_body(max_bytes), field.type);
  return with_status(service_.command(std::move(request)));
}

HttpResponse Api::paint(const Call& call) {
  const FieldInfo& field = writable(call.name);
  if (field.type.shape.empty()) refuse("'{}' has no axes to paint along", field.name);
  Request request{.patches = patches_of(stroke_in(call.json(), field, precision_), field)};
  std::int64_t bytes = 0;
  for (const Patch& patch : request.patches) bytes += std::ssize(patch.values.bytes());
  const Lease memory = reserve_memory(bytes);
  return with_status(service_.command(std::move(request)));
}

// Snapshots

/// Small requests are exempt, so that slow clients with large ones cannot lock a viewer out.
Lease Api::reserve_memory(std::int64_t bytes) {
  constexpr std::int64_t max_exempt_bytes = 8 << 20;
  return bytes > max_exempt_bytes ? memory_.take(bytes) : nullptr;
}

/// Answers with JSON that may be large, and that a slow client would keep in memory.
HttpResponse Api::with_memory(std::string json) {
  Lease memory = reserve_memory(std::ssize(json));
  return {.media_type = json_type, .body = std::move(json), .lease = std::move(memory)};
}

/// `bytes_each` is about the memory that `encode` takes for a number.
HttpResponse Api::snapshot(const Selection& selection, const char* media_type,
                           std::int64_t bytes_each, const Encoder& encode) {
  Lease memory = reserve_memory(reals_in(selection.type()) * (real_bytes() + bytes_each));
  const auto [time, values] = service_.read(selection.window());
  return {.media_type = media_type,
          .body = encode(time, *selection.reshaped(values)),
          .headers = {{"Pinion-Time", std::to_string(time)}},
          .lease = std::move(memory)};
}

HttpResponse Api::get_npy(const Call& call) {
  return snapshot({service_.field(call.name), call.index()}, "application/octet-stream",
                  real_bytes(), [](std::int64_t, const Array& values) { return to_npy(values); });
}

HttpResponse Api::get_json(const Call& call) {
  constexpr std::int64_t max_numbers = 1 << 22;
  const Selection selection(service_.field(call.name), call.index());
  if (reals_in(selection.type()) > max_numbers) {
    refuse("that is {} numbers, and the limit for JSON is {}; ask for .npy, or give an index",
           reals_in(selection.type()), max_numbers);
  }
  return snapshot(selection, json_type, 24, [&](std::int64_t time, const Array& values) {
    return snapshot_json(call.name, time, values);
  });
}

HttpResponse Api::get_png(const Call& call) {
  const FieldInfo& field = service_.field(call.name);
  const bool takes_middle = field.type.shape.size() == 3 && call.index().empty();
  const Selection selection(field,
                            takes_middle ? std::to_string(field.type.shape[0] / 2) : call.index());
  const ImageStyle style = style_in(call.request);
  return snapshot(selection, "image/png", 16, [&](std::int64_t, const Array& values) {
    return to_png(render(values, selection.type(), style));
  });
}

HttpResponse Api::get_summary(const Call& call) {
  const FieldInfo& field = service_.field(call.name);
  const Selection selection(field, call.index());
  const RealSpan reals = call.reals(reals_at_a_point(field.type));
  const Lease memory =
      reserve_memory(2 * std::min(reals_in(selection.type()), max_band_reals) * real_bytes());
  const auto read = [&](const Window& band) { return service_.read(band); };
  return {json_type, summary_json(field.name, summarise(field, selection, reals, read))};
}

// Histories

HttpResponse Api::record(const Call& call) {
  const RecordingRequest request = recording_in(call.json());
  recorder_.record(request.fields, request.duration);
  return {json_type, recording_json(recorder_.names())};
}

HttpResponse Api::get_history(const Call& call) {
  const FieldInfo& field = service_.field(call.name);
  const Recorder::Recorded history = recorder_.read(field.name, call.reals(reals_in(field.type)));
  return with_memory(history_json(field.name, history));
}

// Descriptions

HttpResponse Api::get_fields(const Call& /*call*/) {
  return {json_type, fields_json(service_.simulation().fields())};
}

HttpResponse Api::get_metadata(const Call& /*call*/) {
  return with_memory(metadata_json(service_.simulation().metadata()));
}

HttpResponse Api::get_graph(const Call& /*call*/) {
  return {json_type, graph_json(service_.simulation().graph(), max_graph_fields_)};
}

HttpResponse Api::get_colormaps(const Call& /*call*/) { return {json_type, colormaps_json()}; }

HttpResponse Api::get_metrics(const Call& /*call*/) {
  return {"text/plain; version=0.0.4; charset=utf-8",
          metrics_text(service_.status(), counters_, model_)};
}

}  // namespace pinion::serve
