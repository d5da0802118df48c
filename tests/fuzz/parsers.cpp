// libFuzzer's way into the parsers. TARGET names one of these functions; scripts/fuzz runs each.
// Any outcome but a result or an InputError is a fault.
#include <sys/mman.h>

#include <pinion/files.hpp>

#include "core/io/base/time_units.hpp"
#include "core/io/reading/table_variable.hpp"
#include "core/io/tables/table.hpp"
#include "core/io/variables/matlab_contents.hpp"
#include "core/io/variables/netcdf_header.hpp"
#include "core/io/variables/selection.hpp"
#include "core/io/variables/sliced_variable.hpp"
#include "core/language/build_model.hpp"
#include "opencl/device/device_config.hpp"

namespace pinion::fuzz {

void model(const std::string& text) {
  const auto read_text = [&](const std::filesystem::path& path) {
    if (path != "model.pin" && path != "self.pin") throw InputError("there is no such file");
    return text;
  };
  const auto read_array = [](const std::filesystem::path&) {
    return LoadedArray{{{2, 2}, {1, 2, 3, 4}}};
  };
  language::build_model("model.pin", {}, {read_text, read_array});
}

void npy(const std::string& bytes) {
  const Array array = from_npy(bytes);
  if (!(from_npy(to_npy(array)) == array)) std::abort();
}

void table(const std::string& text) {
  const std::array columns{"", "1", "b"};
  const char* column = columns.at(text.size() % columns.size());
  if (text.size() % 2 == 0 || !io::parse_timed_table(text, column, "t"))
    io::parse_table(text, column);
}

void selection(const std::string& text) {
  if (io::parse_time_units(text)) io::in_clock_units({1, 2}, text, "", "s since 2020-01-01");
  const std::shared_ptr<const io::Variable> table =
      io::open_table("time (h since 2020-01-01),a\n0,1\n1.5,2\n30,3\n", "", text, {});
  std::move(*io::sliced(table, io::slices_of(text, *table))).read_all();
}

/// Runs the checks that come before libnetcdf and libmatio.
void headers(const std::string& bytes) {
  const Descriptor memory(::memfd_create("input", 0));
  if (!memory.write(bytes)) std::abort();
  const io::InputFile file("/proc/self/fd/" + std::to_string(memory.get()));
  if (!io::is_matlab(bytes)) return io::check_netcdf_header(file);
  io::list_matlab(file, "u");
}

void device_config(const std::string& text) {
  const std::vector<DeviceInfo> devices{{.name = "D", .platform = "P"}};
  const opencl::DeviceConfig config(text);
  if (const auto settings = config.settings_for(devices[0], devices)) settings->of("step_1");
  config.rewritten_for(devices, devices);
}

}  // namespace pinion::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    pinion::fuzz::TARGET({data, size});
  } catch (const pinion::InputError&) {
    // A refusal is an answer.
  }
  return 0;
}
