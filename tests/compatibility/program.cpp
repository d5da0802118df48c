// Written against release 0.1.0. It must not be edited to suit a later one.
// It takes the folder of model.pin as its argument, and writes files in the working folder.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <iostream>
#include <numbers>
#include <pinion/array.hpp>
#include <pinion/border.hpp>
#include <pinion/checkpoint.hpp>
#include <pinion/circuit.hpp>
#include <pinion/circuit_graph.hpp>
#include <pinion/config.hpp>
#include <pinion/devices.hpp>
#include <pinion/diagnostics.hpp>
#include <pinion/error.hpp>
#include <pinion/field_type.hpp>
#include <pinion/files.hpp>
#include <pinion/future.hpp>
#include <pinion/gpu_operator.hpp>
#include <pinion/host.hpp>
#include <pinion/image.hpp>
#include <pinion/model.hpp>
#include <pinion/operators.hpp>
#include <pinion/pinion.hpp>
#include <pinion/profile.hpp>
#include <pinion/reference.hpp>
#include <pinion/request.hpp>
#include <pinion/runtime.hpp>
#include <pinion/simulation.hpp>
#include <pinion/version.hpp>
#include <pinion/view.hpp>
#include <pinion/worker.hpp>
#include <set>

using namespace pinion;
using Numbers = std::vector<double>;

static std::atomic<int> failures = 0;

static void check(bool holds, const std::string& what) {
  if (holds) return;
  std::cerr << "program.cpp failed: " << what << '\n';
  ++failures;
}
#define CHECK(...) check(bool(__VA_ARGS__), "line " + std::to_string(__LINE__) + ": " #__VA_ARGS__)

static bool near(const Array& array, const Numbers& wanted) {
  return std::ranges::equal(array.to_vector(), wanted,
                            [](double a, double b) { return std::abs(a - b) < 1e-5; });
}

static bool is_refused(const std::function<void()>& call) {
  try {
    call();
  } catch (const InputError&) {
    return true;
  }
  return false;
}

static Runtime interpreter() { return Runtime({.execution_mode = {ExecutionMode::seq}}); }

static void check_operators() {
  Circuit c;
  c.set_precision(Precision::f64);
  std::map<std::string, Numbers> wanted;
  const auto expect = [&](int line, const std::vector<Field>& fields, const Numbers& numbers) {
    auto next = numbers.begin();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const FieldType& type = fields[i].type();
      const auto count = type.points() * type.components();
      const std::string name = "line_" + std::to_string(line) + "_field_" + std::to_string(i);
      if (count > numbers.end() - next) return check(false, name + " is too large");
      c.probe(name, fields[i]);
      wanted[name] = Numbers(next, next + count);
      next += count;
    }
    check(next == numbers.end(), "the fields of line " + std::to_string(line) + " are too small");
  };
// It takes a list of fields, and then a list of all their numbers, field after field.
#define EXPECT(...) expect(__LINE__, __VA_ARGS__)
  const Field o = c.zeros({}), t = c.param("t", 2.0), h = c.full({}, 0.5), z = complex(t + 1, 4);
  const Field x = c.field(Array({2, 2}, {1, 2, 3, 4})), r = c.field(Array({3}, {1, 2, 4}));
  const Field v = c.field(Array({2}, {3, 4}), 1), m = c.field(Array({2, 2}, {2, 1, 0, 4}), 2);
  const Field one = c.full({1, 1}, 1), ones = c.full({3, 3}, 1),
              ahead = c.field(Array({3}, {0, 0, 1}));
  const Field rgb = color_field(one, 0.2, 0), half = vector_field({h}), unit = c.full({1}, 1);
  const auto total = [](const Field& field) { return field_reduce_sum(field); };
  const double pi = std::numbers::pi, e = std::numbers::e;

  EXPECT({c.coordinates({2}, 0), c.fftfreq({2}, 0), c.time(), c.time(3)}, {0, 1, 0, -0.5, 4, 1});
  EXPECT({c.uniform({1}, 1) < 1, c.uniform_noise({1}, 1) >= 0}, {1, 1});
  EXPECT({abs(c.normal({1}, 1)) < 6, abs(c.noise({1}, 1)) < 6}, {1, 1});
  EXPECT({t + 1, 1 - t, t * 3, 1 / t, -t % 3, -t}, {3, -1, 6, 0.5, 1, -2});
  EXPECT({add(t, 1), subtract(t, 3), multiply(t, 3), divide(t, 4)}, {3, -1, 6, 0.5});
  EXPECT({floor_divide(7, t), modulo(-7, t), floor_modulo(-7, t), pow(t, 3)}, {3, -1, 1, 8});
  EXPECT({max(t, 3), min(t, 3), fmax(t, 3), fmin(t, 3), clip(t, 0, 1)}, {3, 2, 3, 2, 1});
  EXPECT({where(o, 5, 6), atan2(t, 0), acos(h), asin(h)}, {6, pi / 2, pi / 3, pi / 6});
  EXPECT({atan(t / 2), sin(h * pi), cos(h * pi), tan(h * pi / 2)}, {pi / 4, 1, 0, 1});
  EXPECT({sinh(log(t)), cosh(log(t)), tanh(log(t)), exp(t), erf(o)}, {0.75, 1.25, 0.6, e * e, 0});
  EXPECT({ceil(h), floor(h), round(h), copy(t), negate(t), reciprocal(t)}, {1, 0, 0, 2, -2, 0.5});
  EXPECT({sigmoid(o), signum(-t), sq(h), sqrt(t * 8), abs(-t)}, {0.5, -1, 0.25, 4, 2});
  EXPECT({(t < 2), t <= 2, (t > 2), t >= 2, t == 2, t != 2}, {0, 1, 0, 1, 1, 0});
  EXPECT({less(t, 3), less_equal(t, 1), greater(t, 1), greater_equal(t, 3)}, {1, 0, 1, 0});
  EXPECT({equal(t, 2), not_equal(t, 2), slice(x, 1), slice_point(r, t)}, {1, 0, 3, 4, 4});
  EXPECT({subscript(x, {Subscript{1}, Range{.start = 1, .stop = 2, .step = 1}})}, {4});
  EXPECT({subspace(r, {{0, 3, 2}}), trim(r, {2}), flip(r)}, {1, 4, 1, 2, 4, 2, 1});
  EXPECT({transpose(x), expand(r, Border::zero, {4})}, {1, 3, 2, 4, 1, 2, 4, 0});
  EXPECT({shift(r, {1}), shift_cyclic(r, {1}), shift(r, {1}, t)}, {0, 1, 2, 4, 1, 2, 2, 1, 2});
  EXPECT({shift(r, {2}, Border::clamp), shift(r, {2}, Border::reflect)}, {1, 1, 1, 2, 1, 1});
  EXPECT({pad(r, {Margins{.before = 1, .after = 1}}, Border::ends(7.0, Border::named("cyclic")))},
         {7, 1, 2, 4, 1});
  EXPECT({shift(x, {1, 1}, Border::axes({Border::cyclic, 9.0}))}, {9, 3, 9, 1});
  EXPECT({reshape(x, {2}, {2}), stack({t, 1}), matrix_row(m, 1)}, {1, 3, 2, 4, 2, 1, 0, 4});
  EXPECT({matrix_field({v, -v}), vector_element(v, 1), select({h, t}, 1)}, {3, 4, -3, -4, 4, 2});
  EXPECT({vector_elements(v, half * 2), replicate(r, {1}), total(subfields(x, 2))},
         {4, 1, 2, 4, 10});
  EXPECT({real_part(z), imaginary_part(conjugate(z)), magnitude(z)}, {3, -4, 5});
  EXPECT({phase(polar_complex(t, 1)), real_part(z * std::complex<double>(0, 1))}, {1, -4});
  EXPECT({red(rgb), green(rgb), blue(rgb), luminance(rgb)}, {1, 0.2, 0, 0.2126 + 0.2 * 0.7152});
  EXPECT({to_vector_field(color_field(one)), outer_product(r, unit)}, {1, 1, 1, 1, 2, 4});
  EXPECT({dot(v, v), transform(m, v), solve(m, v), determinant(m)}, {25, 10, 16, 1, 1, 8});
  EXPECT({transpose_matrices(m), invert_matrices(m)}, {2, 0, 1, 4, 0.5, -0.125, 0, 0.25});
  EXPECT({condition_number(m), transpose_vectors(v), cross_dot(replicate(r, {1}), r)},
         {2, 3, 4, 21});
  EXPECT({reverse_cross_dot(replicate(r, {1}), unit * 2)}, {2, 4, 8});
  EXPECT({reduce_sum(m), reduce_min(v), reduce_max(v)}, {7, 3, 4});
  EXPECT({block_reduce_sum(v, 2), block_reduce_min(v, 2), block_reduce_max(v, 2)}, {7, 3, 4});
  EXPECT({field_reduce_mean(x), field_reduce_min(x), field_reduce_max(x)}, {2.5, 1, 4});
  EXPECT({field_reduce_median(r), max_position(r), winner_take_all(r)}, {2, 2, 0, 0, 1});
  EXPECT({normalize_l1(x), normalize_l2(stack({t + 1, 4}))}, {0.1, 0.2, 0.3, 0.4, 0.6, 0.8});
  EXPECT({downsample(r), upsample(unit, 3, 1), supersample(unit)}, {1, 4, 0, 1, 0, 1, 1});
  EXPECT({sample(r, half), warp(r, half), subfield(r, half, {2})}, {1.5, 1, 1.5, 3, 1.5, 3});
  EXPECT({scatter(unit, unit * half, {2}), interp(t + 1, r, sq(r))}, {0.5, 0.5, 10});
  EXPECT({laplacian(r), forward_gradient(r), backward_gradient(r)}, {0, 1, -6, 1, 2, 0, 0, 1, 2});
  EXPECT({central_gradient(r), backward_divergence(r * half, Border::zero)},
         {0.5, 1.5, 1, 0.5, 0.5, 1});
  EXPECT({cross_correlate(r, ahead), convolve(r, ahead)}, {2, 4, 0, 0, 1, 2});
  EXPECT({convolve(r, r, Border::valid), convolve(r, r, Border::full)}, {12, 1, 4, 12, 16, 16});
  EXPECT({convolve(x, ones, Border::zero, Sampling{.upsample = 1, .downsample = 2})}, {10});
  EXPECT({cross_correlate_separable(x, ahead, unit), convolve_separable(x, ahead, unit)},
         {2, 0, 4, 0, 0, 1, 0, 3});
  const Field plane = vector_field({x}), gain = vector_field({2 * one});
  EXPECT({total(project_frame(plane, gain)), total(back_project_frame(plane, gain))}, {20, 20});
  EXPECT({cross_correlate_filter_adjoint(plane, plane), convolve_filter_adjoint(plane, plane)},
         {30, 20});
  EXPECT({real_part(fft(x)), real_part(fft_inverse(x))}, {10, -2, -4, 0, 2.5, -0.5, -1, 0});
  EXPECT({fft_ri(x).first, fft_inverse_ri(one, 3).second}, {10, -2, -4, 0, 3});
  // The operand differs, because the interpreter of 0.1.0 confuses fft and fft_rows of one field.
  EXPECT({real_part(fft_rows(2 * x)), real_part(fft_columns(x))}, {6, -2, 14, -2, 4, 6, -2, -2});
  EXPECT({real_part(fft_inverse_rows(fft_inverse_columns(fft(x))))}, {1, 2, 3, 4});
  EXPECT({irfft(rfft(r), {3}), dct(x), dct_inverse(dct(r))}, {1, 2, 4, 5, -1, -2, 0, 1, 2, 4});
  EXPECT({dct_transposed(x), dct_inverse_transposed(dct(x))}, {5, -2, -1, 0, 1, 3, 2, 4});
  EXPECT({median_filter(x), total(local_max(x, ones)), total(local_min(x, ones))},
         {2, 2, 3, 3, 16, 4});
  EXPECT({total(local_max_position(x, ones)), total(local_min_position(x, ones))}, {2, 2, -2, -2});
  EXPECT({non_maximum_suppression(x), oriented_non_maximum_suppression(one, one)}, {0, 0, 0, 4, 0});
  const Field steps = c.coordinates({2, 2}, 1);
  EXPECT({bilateral_filter(x, one, 1), laplacian(domain_transform_rows(one, 1, 1), Border::clamp)},
         {1, 2, 3, 4, 0});
  EXPECT({domain_filter_rows(x, steps, 9), domain_filter_columns(x, steps, 9)},
         {1.5, 1.5, 3.5, 3.5, 2, 3, 2, 3});

  const Simulation simulation = interpreter().launch(c);
  simulation.step(4);
  for (const auto& [name, numbers] : wanted) check(near(simulation.read(name), numbers), name);
  const auto [low, high] = Border::ends(Border::clamp, 1.0).on_axis(0, 1);
  CHECK(low.kind == Border::clamp &&
        high.kind == Border::End{.kind = Border::Kind::zero, .value = 1.0}.kind);
  CHECK(is_refused([&] { x + r; }) && x.shape() == Shape{2, 2});
}

static void check_requests_and_checkpoints() {
  Circuit c;
  const Field rate = c.param("rate", 1.0);
  const State u = c.state("u", c.zeros({4}));
  u.set_next(u + rate);
  c.probe("total", field_reduce_sum(c.find("u")));
  c.require(rate > 0, "The rate must be positive.");
  c.set_initial("u", Array({4}, {0, 1, 2, 3}));
  const FieldInfo info{.name = "u", .role = FieldRole::state, .type = u.type()};
  CHECK(c.fields().at(0).role == FieldRole::param && c.fields().at(2).role == FieldRole::probe);
  const Runtime runtime = interpreter();
  const Simulation s = runtime.launch(c);

  Numbers seen;
  Subscription lease =
      s.subscribe("total", 2, [&](const Sample& one) { seen.push_back(one.value.scalar()); });
  CHECK(s.step() == 1 && s.step_async(3).get() == 4 && s.time() == 4 && s.time_async().get() == 4);
  lease.cancel();
  CHECK(seen == Numbers{6, 14, 22} && is_refused([&] { s.set("rate", -1.0); }));
  s.subscribe_async("u", 1, [](const Sample&) {}).get().cancel();
  const Subscriber subscriber{
      .recordings = {{"u"}}, .receive = [](const Reply&) {}, .own_thread = true};
  s.subscribe(subscriber).cancel();
  s.subscribe_async(subscriber).get().cancel();

  Future<Reply> future = s.submit(
      Request{.sets = {{"rate", 2.0}},
              .reset = true,
              .restore = nullptr,
              .writes = {{"u", Array::zeros({4}, Precision::f32)}},
              .patches = {Patch{.field = "u", .origin = {1}, .values = Array({1}, {5})}},
              .steps = 2,
              .recordings = {Recording{.field = "total", .every = 2}},
              .reads = {"u"},
              .windows = {Window{.field = "u", .origin = {1}, .counts = {2}, .strides = {2}},
                          window_on_rows(info, 0, 2)},
              .checkpoint = true,
              .run = false});
  future.wait();
  CHECK(future.is_ready());
  const Reply reply = future.get();
  CHECK(reply.time == 2 && !reply.has_ended && near(reply.reads.at(0), {4, 9, 4, 4}));
  CHECK(near(reply.windows.at(0), {9, 4}) && near(reply.windows.at(1), {4, 9}));
  CHECK(reply.recordings.at(0).back().time == 2 && reply.recordings[0].back().value[0] == 21);

  reply.checkpoint->notes["who"] = "me";
  save_checkpoint("saved.h5", *reply.checkpoint);
  const auto saved = std::make_shared<Checkpoint>(load_checkpoint("saved.h5"));
  CHECK(saved->time == 2 && saved->precision == Precision::f32 && saved->notes.at("who") == "me");
  CHECK(saved->fields.size() == 2 && runtime.launch(c, saved).read("total").scalar() == 21);
  s.run();
  CHECK(s.stop() == s.wait());
  s.run_async().get();
  CHECK(s.stop_async().get() == s.wait_async().get());
  s.restore(open_checkpoint("saved.h5"));
  CHECK(s.checkpoint().time == 2 && s.checkpoint_async().get().time == 2);
  CHECK(s.checkpoint_in_place().time == 2 && s.read_async("total").get()[0] == 21);
  const Checkpoint::Entry entry{
      .info = info, .value = Array::from_floats({4}, {1, 1, 1, 1}), .position = 0, .read_rows = {}};
  for (Checkpoint::Entry& one : saved->fields)
    if (one.info.name == "u") one = entry;
  s.restore_async(*saved).get();
  CHECK(s.read_many({"total", "rate"}).at(0)[0] == 4);
  s.reset();
  s.reset_async().get();
  s.set_async("rate", 3.0).get();
  s.write("u", entry.value);
  s.write_async("u", Array({4}, {1, 0, 0, 0})).get();
  CHECK(s.step() == 1 && s.read_many_async({"total"}).get().at(0)[0] == 13);
  CHECK(s.status_async().get().time == 1 && s.fields().size() == 3);
}

static void check_host_code() {
  Circuit c;
  const FieldType pair{.shape = {2}, .tensor = {}, .element = Element::real};
  const CpuOperator::Function twice = [](const std::vector<ConstView>& in,
                                         const std::vector<View>& out) {
    for (std::size_t i = 0; i < in[0].size(); ++i)
      out[0].values<float>()[i] = 2 * in[0].values<float>()[i];
  };
  const auto feed = [](const View& frame, std::int64_t time) {
    frame.assign(Array({2}, {1, 1}));
    frame.set(0, double(time));
    return time < 3 ? Reading::data : Reading::ended;
  };
  const Field frame = c.sensor("frame", c.zeros({2}),
                               Sensor{.read = feed,
                                      .reset = [] {},
                                      .interrupt = [] {},
                                      .pipelined = false,
                                      .frames_per_second = 0,
                                      .encoding = Encoding::f64,
                                      .buffers = 2,
                                      .own_thread = true,
                                      .seek = [](std::int64_t) {}});
  c.sensor("idle", 7.0);
  c.connect("idle", Sensor{.read = [](const View&, std::int64_t) { return Reading::no_data; }});
  const Field doubled = CpuOperator("twice", {pair}, twice, Encoding::f32)(frame);
  Numbers prompt, late;
  c.actuator(
      "out", CpuOperator("again", {pair}, twice).apply({doubled}).at(0),
      Actuator{.write = [&](const ConstView& value, std::int64_t) { prompt.push_back(value[0]); },
               .reset = [] {},
               .pipelined = false,
               .initial = 0.0,
               .encoding = Encoding::automatic,
               .own_thread = false});
  c.connect("idle", Actuator{.write = [&](const ConstView& value,
                                          std::int64_t) { late.push_back(value[0]); },
                             .initial = 5.0});
  const Simulation s = interpreter().launch(c);
  CHECK(s.step(9) == 2 && s.status().has_ended && c.fields().at(0).role == FieldRole::sensor);
  CHECK(prompt == Numbers{0, 4, 8} && late == Numbers{5, 7, 7, 7});

  std::byte memory[2] = {std::byte{51}, std::byte{255}};
  const ConstView scaled(pair, Encoding::scaled_bytes, memory);
  CHECK(near(scaled.to_array(), {0.2, 1}) && scaled.type() == pair && scaled.bytes().size() == 2);
  const View raw(pair, Encoding::bytes, memory);
  CHECK(raw[0] == 51 && raw.encoding() == Encoding::bytes && raw.bytes().data() == memory);
}

static void check_arrays_and_files(const std::filesystem::path& data) {
  Array a({2, 2}, {0, 1, 2, 4});
  a.set(2, 3.0);
  CHECK(a.size() == 4 && a.values<double>()[2] == 3 && a.bytes().size() == 32 && !a.is_complex());
  CHECK(a.precision() == Precision::f64 && a.to_complex().complex_at(3) == 4.0);
  CHECK(near(Array::from_complex({1}, {{1, 2}}), {1, 2}) && from_npy(to_npy(a)) == a);
  const FieldType type{.shape = a.shape()}, colour{{1, 2}, {3}, Element::color};
  CHECK(element_count(colour.array_shape()) == 6 &&
        Array::zeros({}, Precision::f32, Element::complex).is_complex());
  CHECK(to_string(type) == "scalar field [2, 2]" && to_string(a.shape()) == "[2, 2]");
  CHECK(to_string(Precision::f64) == "f64" && to_string(FieldRole::state) == "state");
  for (const char* name : {"a.npy", "a.csv", "a.h5"}) {
    save_array(name, a);
    check(near(load_array(name), {0, 1, 3, 4}) && near(load_array(name, type), {0, 1, 3, 4}), name);
  }
  const Image image = render(a, type,
                             ImageStyle{.colormap = "gray",
                                        .range = ImageStyle::Range{.low = 0, .high = 5},
                                        .slice = {},
                                        .magnitude = false});
  CHECK(image.rows == 2 && image.columns == 2 && image.channels == 1 && image.range.high == 5);
  CHECK(image.samples == std::vector<std::uint8_t>{0, 51, 153, 204} &&
        to_png(image).substr(1, 3) == "PNG");
  CHECK(render(Array({1, 2, 2}, a.to_vector()), {.shape = {1, 2, 2}},
               {.slice = ImageStyle::Slice{.axis = 1, .index = -1}})
            .range.low == 3);
  CHECK(std::ranges::count(colormap_names(), "viridis") == 1 && !version().empty());

  const Model model = load_model(data / "model.pin", Overrides{{"rate", "2"}});
  const Simulation s = interpreter().launch(model.circuit);
  CHECK(model.consts.at("n") == "8" && s.step(3) == 3 && s.read("count").scalar() == 6);
  CHECK(is_refused([] { load_model("absent.pin"); }));
  CHECK(std::ranges::any_of(operator_reference(), [](const OperatorInfo& one) {
    return one.name == "shift" && !one.family.empty() && !one.usage.empty() &&
           !one.definition.empty();
  }));
}

// Every member has its default, so this also shows that the defaults stay.
static void check_config() {
  using enum ExecutionMode;
  Config config{.thread_sharing = false,
                .cpu_kernel_thread_sharing = false,
                .scheduler_threads = 0,
                .execution_mode = {gpu, acc, cpu, threads},
                .report_execution_mode = false,
                .devices = {},
                .platform_filter = "",
                .device_config = "",
                .device_timeout = 300,
                .partition = Partition::automatic,
                .workers = {},
                .certificates = "",
                .worker_timeout = 10,
                .precision = std::nullopt,
                .fast_math = false,
                .optimize = true,
                .schedule = Schedule::automatic,
                .steps_per_launch = 0,
                .tune = Tune::automatic,
                .local_memory_merging = true,
                .project_frame_merging = true,
                .back_project_frame_merging = true,
                .filter_adjoint_merging = true,
                .fast_project_frame = true,
                .buffer_sharing = true,
                .out_of_order_execution = false,
                .check_user_operators = true,
                .check_legacy_buffer_sharing = false,
                .check_legacy_reshape = false,
                .allow_user_kernels = false,
                .enable_doubles = false,
                .enable_atomic32 = false,
                .enable_atomic64 = false,
                .enable_byte_writes = false,
                .profile = false,
                .profile_size = 10000,
                .dump_profile_on_execution = false,
                .dump_profiles_on_exit = false,
                .trace = "",
                .cache_dir = "",
                .delete_program_cache = false,
                .print_source = false,
                .print_assembly = false,
                .print_optimized = false,
                .dump_flags = false,
                .verbose = {},
                .max_layout_probed_fields = 100,
                .log_sink = LogSink{},
                .pass_observer = PassObserver{},
                .origins = {}};
  for (const SwitchInfo& one : switches())
    check(config.get(one.name) == Runtime().config().get(one.name), "the default of " + one.name);
  config.set("verbose",
             "optimizer,opencl-devices,profiler,kernel-merging,code-generator,opencl-platform,"
             "opencl-resources,user-operators,user-expressions,debugger");
  using enum Topic;
  CHECK(std::ranges::is_permutation(
      config.verbose,
      std::vector{optimizer, opencl_devices, profiler, kernel_merging, code_generator,
                  opencl_platform, opencl_resources, user_operators, user_expressions, debugger}));
  CHECK(Config{.devices = {all_devices}}.get("devices") == "all" && to_string(seq) == "seq");
  CHECK(Config{.partition = Partition::kernels}.get("partition") == "kernels");
  CHECK(Config{.tune = Tune::full}.get("tune") == "full" && Schedule::gpu != Schedule::cpu);
  CHECK(SwitchInfo{.name = "fast-math", .value_form = "", .effect = ""}.environment_variable() ==
        "PINION_FAST_MATH");
}

static void check_device() {
  std::set<std::string> passes;
  std::atomic<int> messages = 0;
  const Runtime runtime({.execution_mode = {ExecutionMode::gpu, ExecutionMode::cpu},
                         .report_execution_mode = true,
                         .tune = Tune::off,
                         .profile = true,
                         .cache_dir = "cache",
                         .log_sink =
                             [&](LogLevel level, std::string_view) {
                               messages += level == LogLevel::info || level == LogLevel::warning;
                             },
                         .pass_observer =
                             [&](const CompilerPass& pass) {
                               passes.insert({pass.name, pass.name + " of " + pass.part});
                               if (pass.name == "fuse" && pass.part == "step")
                                 CHECK(pass.nodes > 0 && pass.seconds >= 0 && !pass.text().empty());
                             }});
  Circuit heat;
  const State plate = heat.state("plate", heat.zeros({64, 64}));
  plate.set_next(plate + 0.25 * laplacian(plate, Border::cyclic));
  CHECK(!runtime.describe(heat).empty());
  const State level = heat.state("level", heat.zeros({64, 64}));
  level.set_next(level + plate - field_reduce_mean(level));
  CHECK(!runtime.graph(heat).kernels.empty());

  const GpuKernel kernel{.source =
                             "kernel void triple(global const real* x, global real* y) {\n"
                             "  y[get_global_id(0)] = 3 * x[get_global_id(0)];\n}",
                         .entry = "triple",
                         .global_size = {16},
                         .local_size = {1},
                         .file_name = "triple.cl"};
  Circuit c;
  const State u = c.state("u", c.full({16}, 1));
  const GpuOperator triple("triple", {u.type()}, {kernel});
  u.set_next(triple(triple.apply({u}).at(0)) + 1);
  const Simulation s = runtime.launch(c);
  CHECK(s.step(2) == 2 && near(s.read("u"), Numbers(16, 91)) && messages > 0 && kernel == kernel);
  for (const char* name : {"lower", "choose_methods", "simplify", "contract", "hoist", "carry",
                           "unroll", "inline_loads", "split_reductions", "fuse", "choose_steps",
                           "allocate", "simplify of circuit", "fuse of step"})
    check(passes.contains(name), std::string("the pass ") + name);

  const Status status = s.status();
  CHECK(!status.is_running && status.failure.empty() && status.lost_worker.empty());
  CHECK(status.device == status.devices.at(0) && status.precision == Precision::f32);
  CHECK(status.device_bytes > 0 && status.kernels > 0 && status.steps_per_launch > 0);
  CHECK(status.steps == 2 && status.launches > 0 &&
        status.build_seconds + status.stepping_seconds >= 0);
  const Profile profile = s.profile();
  const KernelProfile slowest = profile.kernels.at(0);
  const BuildPhase first = profile.build.at(0);
  CHECK(profile.steps == 2 && !to_string(profile).empty() && !first.name.empty() &&
        first.seconds >= 0);
  CHECK(!(slowest.name + slowest.phase + slowest.lines).empty() && !slowest.is_on_host);
  CHECK(slowest.count > 0 && slowest.seconds >= 0 && slowest.share <= 1 && slowest.bytes >= 0);
  CHECK(s.graph().fields.at(0).name == "u" &&
        std::ranges::any_of(s.graph().edges, &CircuitGraph::Edge::is_feedback));
  const CircuitGraph drawn{
      .fields = c.fields(),
      .kernels = {CircuitGraph::Kernel{
          .name = "k", .phase = "step", .values = {"u"}, .lines = "", .is_on_host = false}},
      .edges = {{.from = 0, .to = 1, .is_feedback = false}}};
  CHECK(to_graphviz(drawn).find("digraph") != std::string::npos);

  const DeviceManager manager(Config{.cache_dir = "cache"});
  const DeviceInfo info = manager.devices().at(0);
  CHECK(list_devices().at(info.number).name == info.name && info.kind != ExecutionMode::seq);
  CHECK(info.compute_units > 0 && info.memory_bytes > 0 && !manager.device_config().empty());
  const DeviceKernel built =
      manager.build_kernel("kernel void idle(global int* x) {}", "idle", info);
  CHECK(built.device.name == info.name && built.device_id && built.context && built.queue &&
        built.kernel);
  const KernelSettings& settings = built.settings;
  CHECK(settings.flags.empty() && settings.local_size == 0 && settings.values.empty());
  CHECK(!settings.writes_source && !settings.reuses_source && !settings.shows_log);
}

// This is compiled and linked, but never called.
void use_other_machines(const Simulation& s, const DeviceInfo& info, const DeviceKernel& built) {
  std::filesystem::path (*const certify)(const std::filesystem::path&) = make_certificates;
  void (Simulation::*const move)(const Placement&) const = &Simulation::move_to;
  const Worker worker(Config{.certificates = certify("keys")}, Worker::default_address);
  const Worker plain(Config{.certificates = make_certificates()});
  (s.*move)({.devices = {worker.devices().at(0).number},
             .workers = {plain.address()},
             .partition = Partition::slabs});
  std::cout << info.platform << info.platform_vendor << info.driver << info.has_doubles
            << info.has_out_of_order_queues << info.extensions.at(0) << built.build_log
            << DeviceManager::driver_advice() << DeviceManager().build_kernel("", "").size();
}

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("Give the folder of model.pin.");
  static_assert(std::is_base_of_v<Error, InputError> && std::is_base_of_v<Error, WorkerLost> &&
                std::is_base_of_v<std::runtime_error, Error>);
  CHECK(WorkerLost("It went silent.", "name").worker() == "name");
  check_operators();
  check_requests_and_checkpoints();
  check_host_code();
  check_arrays_and_files(argv[1]);
  check_config();
  check_device();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "program.cpp failed: " << error.what() << '\n';
  return 1;
}
