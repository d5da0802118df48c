// libFuzzer's way into the parsers. TARGET names one of these functions; scripts/fuzz runs each.
// Any outcome but a result or an InputError is a fault.
#include <pinion/files.hpp>

#include "core/io/tables/table.hpp"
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
  io::parse_table(text, columns.at(text.size() % columns.size()));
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
