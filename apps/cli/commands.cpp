#include "apps/cli/commands.hpp"

#include <cstdio>
#include <pinion/files.hpp>
#include <system_error>

#include "apps/cli/ensemble_options.hpp"
#include "core/support/messages.hpp"

namespace pinion::cli {

std::vector<Option> model_options() {
  return join_options(
      {{{"set", Option::repeated, "NAME=VALUE", "Overrides a const or param. May be repeated."},
        {"load", Option::repeated, "STATE=FILE",
         "Takes an initial value from an array, a table or an image. May be repeated."},
        {"storage", Option::repeated, "FIELD=FORMAT",
         "Stores a state, a sensor or a constant field as f16, bf16, u16 or u8, whatever the model "
         "says. Options may follow, as in u8,scale=255,offset=0,rounding=stochastic. May be "
         "repeated."}},
       ensemble_options()});
}

Model load_model_from_flags(const CommandLine& line, const Words& separate) {
  Overrides overrides;
  for (const std::string& text : line.repeated("set")) {
    auto [name, value] = split_assignment(text, "--set NAME=VALUE");
    overrides[name] = std::move(value);
  }
  StorageFormats storage;
  for (const std::string& text : line.repeated("storage")) {
    const auto choice = split_assignment(text, "--storage FIELD=FORMAT");
    storage[choice.first] =
        with_context("--storage " + text, [&] { return parse_storage_format(choice.second); });
  }
  const LargeArrays large = line.ranks() ? LargeArrays::left_in_file : LargeArrays::loaded;
  Model model = load_model(line.operand(), overrides, {}, storage, large);
  std::optional<Ensemble> ensemble = parse_ensemble(line, model);
  if (ensemble) ensemble->separate = separate;
  const auto load = [&](const std::string& text) {
    const auto [name, path] = split_assignment(text, "--load STATE=FILE");
    with_context("--load " + text, [&, &name = name, &path = path] {
      load_initial(model.circuit, name, path, large);
    });
  };
  // In an ensemble, a file has either one member's values, which all start from, or each one's own.
  std::vector<std::pair<std::string, std::exception_ptr>> for_each_member;
  for (const std::string& text : line.repeated("load")) {
    try {
      load(text);
    } catch (const InputError&) {
      if (!ensemble) throw;
      for_each_member.emplace_back(text, std::current_exception());
    }
  }
  if (ensemble) model.circuit = make_ensemble(model.circuit, *ensemble);
  for (const auto& [text, first_error] : for_each_member) {
    try {
      load(text);
    } catch (const InputError&) {
      std::rethrow_exception(first_error);
    }
  }
  return model;
}

std::vector<Option> join_options(std::initializer_list<std::vector<Option>> groups) {
  std::vector<Option> all;
  for (const std::vector<Option>& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

ExitStatus print_error(std::string_view message, ExitStatus status) {
  std::fprintf(stderr, "pinion: %.*s\n", static_cast<int>(message.size()), message.data());
  return status;
}

void write_stdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

}  // namespace pinion::cli
