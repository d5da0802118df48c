#include <fmt/format.h>

#include <pinion/worker.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/interruption.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {
namespace {

/// Returns the address of `--listen`. A port without a host is on the loopback address.
std::string address_of(const CommandLine& line) {
  const std::string text = line.single("listen").value_or(Worker::default_address);
  const std::string port = text.starts_with(':') ? text.substr(1) : text;
  return !port.empty() && port.find_first_not_of("0123456789") == std::string::npos
             ? "127.0.0.1:" + port
             : text;
}

int run_worker(const CommandLine& line) {
  Interruption interruption;
  const Worker worker(line.config(), address_of(line));
  interruption.defer();
  std::string text = fmt::format("listening on {}, with:\n", worker.address());
  for (const DeviceInfo& device : worker.devices())
    text += fmt::format("  {}: {}, {}\n", device.number, device.name,
                        format_bytes(static_cast<double>(device.memory_bytes)));
  fmt::print(stderr, "{}", text);
  while (!interruption.has_happened()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return done;
}

int write_certificates(const CommandLine& line) {
  const std::filesystem::path folder = make_certificates(
      line.operand().empty() ? line.config().certificates : std::filesystem::path(line.operand()));
  fmt::print(stderr,
             "Wrote {}. Copy that folder to each machine, and keep it secret: whoever has it can "
             "run code on the workers.\n",
             folder.string());
  return done;
}

}  // namespace

Command worker_command() {
  return {"worker",
          "",
          "Lends this machine's devices to simulations elsewhere.",
          {{"listen", Option::single, "HOST:PORT",
            "Without it, 127.0.0.1:7470. Port 0 takes a free one."}},
          true,
          run_worker};
}

Command certificates_command() {
  return {"certificates",
          "[FOLDER]",
          "Makes the certificates that workers and their users need.",
          {},
          true,
          write_certificates};
}

}  // namespace pinion::cli
