#pragma once

#include <pinion/config.hpp>

#include "apps/serve/metrics.hpp"
#include "apps/serve/recorder.hpp"
#include "apps/serve/selection.hpp"

namespace pinion::serve {

/// The HTTP routes that read or control the simulation.
class Api {
 public:
  Api(Service& service, const Counters& counters, std::string model, const Config& config);

  /// Runs the route that matches the request. Throws if the request cannot be served.
  HttpResponse answer(const HttpRequest& request);

 private:
  struct Call;
  struct Route;
  static std::span<const Route> routes();

  HttpResponse get_status(const Call& call);
  HttpResponse step(const Call& call);
  HttpResponse run(const Call& call);
  HttpResponse stop(const Call& call);
  HttpResponse reset(const Call& call);
  HttpResponse set_param(const Call& call);
  HttpResponse get_fields(const Call& call);
  HttpResponse get_npy(const Call& call);
  HttpResponse get_json(const Call& call);
  HttpResponse get_png(const Call& call);
  HttpResponse get_summary(const Call& call);
  HttpResponse record(const Call& call);
  HttpResponse get_history(const Call& call);
  HttpResponse write_field(const Call& call);
  HttpResponse paint(const Call& call);
  HttpResponse get_metadata(const Call& call);
  HttpResponse get_graph(const Call& call);
  HttpResponse get_colormaps(const Call& call);
  HttpResponse get_metrics(const Call& call);

  HttpResponse with_status(const ServiceStatus& status) const;
  const FieldInfo& writable(const std::string& name) const;
  std::int64_t real_bytes() const { return precision_ == Precision::f32 ? 4 : 8; }
  Lease reserve_memory(std::int64_t bytes);
  HttpResponse with_memory(std::string json);
  using Encoder = std::function<std::string(std::int64_t time, const Array& values)>;
  HttpResponse snapshot(const Selection& selection, const char* media_type, std::int64_t bytes_each,
                        const Encoder& encode);

  Service& service_;
  const Counters& counters_;
  std::string model_;
  Precision precision_;
  std::size_t max_graph_fields_;
  Quota memory_{std::int64_t{1} << 30, "too many large fields are under way"};
  Recorder recorder_{service_};
};

}  // namespace pinion::serve
