#include <pinion/pinion.hpp>

#include "apps/cli/commands.hpp"
#include "apps/cli/interruption.hpp"
#include "apps/cli/progress_bar.hpp"
#include "apps/cli/run_options.hpp"
#include "core/support/messages.hpp"
#include "core/support/stopwatch.hpp"

namespace pinion::cli {
namespace {

/// Shows a gradient's progress on a terminal, until it is hidden or destroyed.
class GradientBar {
 public:
  ~GradientBar() { hide(); }

  void draw(std::int64_t done, std::int64_t total) {
    if (!ProgressBar::has_terminal() || total == 0) return;
    if (!bar_) bar_.emplace(total);
    // The time before the first steps goes to building kernels, and would spoil the estimate.
    if (done == 0) since_build_ = {};
    bar_->draw({done, done == 0 ? 0 : static_cast<double>(done) / since_build_.seconds()});
  }

  void hide() {
    if (bar_) bar_->hide();
  }

 private:
  std::optional<ProgressBar> bar_;
  Stopwatch since_build_;
};

int grad(const CommandLine& line) {
  Interruption interruption(line);
  RunOptions options = initial_run_options(line);
  options.steps = line.count("steps", 0);
  const std::optional<std::string> loss = line.single("loss");
  if (!options.steps || !loss || !line.has("wrt"))
    reject("grad needs --steps N, --loss FIELD and at least one --wrt NAME");
  Words separate;
  for (const std::string& text : line.repeated("wrt")) {
    const auto [name, path] = text.find('=') == std::string::npos
                                  ? std::pair(text, std::string())
                                  : split_assignment(text, "--wrt NAME or --wrt NAME=FILE");
    options.outputs.push_back({name, path});
    // A checkpoint has no axis of members for a param that was not swept.
    if (!line.has("resume")) separate.push_back(name);
  }
  GradientBar bar;
  options.print = [&](std::string_view lines) {
    // A signal ends the command at once until there are results, whose files are then completed.
    interruption.defer();
    bar.hide();
    write_stdout(lines);
  };
  options.report = line.single("report");
  options.check();

  const Runtime runtime(line.config());
  const Model model = load_model_from_flags(line, separate);
  add_shared_options(line, model.circuit, options);
  run_gradient(runtime, model, *loss, options,
               {.on_progress = std::bind_front(&GradientBar::draw, &bar)});
  return done;
}

}  // namespace

Command grad_command() {
  const std::vector<Option> own{
      {"steps", Option::single, "N", "The time at which the loss is taken."},
      {"loss", Option::single, "FIELD", "The 0-D probe or state to differentiate."},
      {"wrt", Option::repeated, "NAME[=FILE]",
       "A param, a state for its initial value, or a sensor for its frames. The gradient goes to "
       "the file, or else to the printed table. May be repeated."}};
  const std::vector<Option> files{
      {"resume", Option::single, "FILE", "Starts from a checkpoint. --set overrides its params."},
      {"report", Option::single, "FILE", "Writes timings, memory, consts and params as JSON."}};
  return {"grad",
          "MODEL",
          "Gives the gradient of a loss through a run.",
          join_options({own, model_options(), sensor_options(), files}),
          true,
          grad};
}

}  // namespace pinion::cli
