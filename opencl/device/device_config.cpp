#include "opencl/device/device_config.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "core/support/messages.hpp"
#include "core/support/text.hpp"

namespace pinion::opencl {
namespace {

using Members = std::map<std::string, ConfigNode>;

const ConfigNode* word_at(const ConfigNode& parent, const std::string& key) {
  const ConfigNode* node = parent.find(key);
  if (node != nullptr && node->kind != ConfigNode::word)
    reject("line {}: {} takes a single value", node->line, key);
  return node;
}

const ConfigNode& as_object(const ConfigNode& node, const std::string& key) {
  if (node.kind != ConfigNode::object) {
    reject("line {}: {} takes an object in braces, with an entry for each name", node.line, key);
  }
  return node;
}

Members members_at(const ConfigNode& parent, const std::string& key) {
  const ConfigNode* node = parent.find(key);
  return node != nullptr ? as_object(*node, key).members : Members{};
}

/// Returns the index in `words` of the key's value, or nothing if the key is absent.
std::optional<std::size_t> choice_at(const ConfigNode& parent, const std::string& key,
                                     const std::vector<std::string>& words) {
  const ConfigNode* node = word_at(parent, key);
  if (node == nullptr) return std::nullopt;
  const auto found = std::ranges::find(words, lowercase(trimmed(node->text)));
  if (found == words.end()) {
    reject("line {}: '{}' is not a valid value of {}{}", node->line, node->text, key,
           suggestion(node->text, words));
  }
  return found - words.begin();
}

bool flag_at(const ConfigNode& parent, const std::string& key, bool fallback = false) {
  const auto choice = choice_at(parent, key, {"false", "true", "0", "1"});
  return choice ? *choice % 2 == 1 : fallback;
}

std::optional<std::int64_t> count_at(const ConfigNode& parent, const std::string& key,
                                     std::int64_t min_count) {
  const ConfigNode* node = word_at(parent, key);
  if (node == nullptr) return std::nullopt;
  const std::string_view text = trimmed(node->text);
  std::int32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < min_count) {
    reject("line {}: {} takes a whole number from {}, but got '{}'{}", node->line, key, min_count,
           text, typography_in(text));
  }
  return count;
}

/// Reads the keys that the top level and a kernel's entry have in common.
KernelSettings read_build(const ConfigNode& node) {
  const ConfigNode* flags = word_at(node, "OPTIMIZATION_FLAGS");
  KernelSettings settings{.flags = flags != nullptr ? flags->text : "",
                          .shows_log = flag_at(node, "VERBOSE") || flag_at(node, "SHOW_BUILD_LOG")};
  if (!flag_at(node, "ENABLE_OPTIMIZATIONS", true)) settings.flags = "-cl-opt-disable";
  return settings;
}

KernelSettings read_kernel(const ConfigNode& node) {
  KernelSettings settings = read_build(node);
  settings.local_size = count_at(node, "LOCAL_SIZE", 1).value_or(0);
  settings.writes_source = flag_at(node, "WRITE_SOURCE");
  settings.reuses_source = flag_at(node, "REUSE_SOURCE");
  for (const auto& [key, value] : node.members) settings.values[key] = value.text;
  return settings;
}

std::pair<std::string, std::string> key_of(const DeviceInfo& device) {
  return {std::string(trimmed(device.platform)), std::string(trimmed(device.name))};
}

/// Returns how many devices with the same platform and name come before this one.
std::int64_t rank_of(const DeviceInfo& device, const std::vector<DeviceInfo>& all) {
  return std::ranges::count_if(all, [&](const DeviceInfo& other) {
    return other.number < device.number && key_of(other) == key_of(device);
  });
}

ConfigNode word(std::string text) { return {.kind = ConfigNode::word, .text = std::move(text)}; }

/// Returns the entry for a name, keyed by the driver's exact spelling. SG++ does not trim the
/// spaces from names when it matches them.
ConfigNode& entry_named(ConfigNode& parent, const std::string& name) {
  if (auto known = parent.members.extract(std::string(trimmed(name))))
    parent.members[name] = std::move(known.mapped());
  return parent.members[name];
}

}  // namespace

const KernelSettings* DeviceSettings::entry_for(const std::string& kernel) const {
  if (kernels.contains(kernel)) return &kernels.at(kernel);
  const KernelSettings* best = nullptr;
  std::size_t longest = 0;
  for (const auto& [pattern, settings] : kernels) {
    if (pattern.size() <= longest || ::fnmatch(pattern.c_str(), kernel.c_str(), 0) != 0) continue;
    best = &settings;
    longest = pattern.size();
  }
  return best;
}

const KernelSettings& DeviceSettings::of(const std::string& kernel) const {
  const KernelSettings* entry = entry_for(kernel);
  return entry != nullptr ? *entry : common;
}

DeviceConfig::DeviceConfig(std::string_view text) : tree_(parse_config_tree(text)) {
  const ConfigNode& top = *tree_;
  if (top.find("PLATFORMS") == nullptr)
    reject("it has no PLATFORMS; `pinion devices --write-config FILE` writes one to start from");
  warn_of_typos(top, {"ENABLE_OPTIMIZATIONS", "INTERNAL_PRECISION", "OCL_MANAGER_VERBOSE",
                      "OPTIMIZATION_FLAGS", "SHOW_BUILD_LOG", "VERBOSE"});
  is_verbose_ = flag_at(top, "VERBOSE") || flag_at(top, "OCL_MANAGER_VERBOSE");
  DeviceSettings common{read_build(top)};
  if (const auto choice = choice_at(top, "INTERNAL_PRECISION", {"float", "double"}))
    common.precision = static_cast<Precision>(*choice);

  for (const auto& [platform, node] : members_at(top, "PLATFORMS")) {
    warn_of_typos(as_object(node, platform), {"DEVICES"});
    for (const auto& [device, entry] : members_at(node, "DEVICES"))
      entries_[{platform, device}] = read_device(as_object(entry, device), common);
  }
}

DeviceConfig::Entry DeviceConfig::read_device(const ConfigNode& node,
                                              const DeviceSettings& common) {
  warn_of_typos(node, {"COUNT", "KERNELS", "SELECT"});
  Entry entry{count_at(node, "COUNT", 0), count_at(node, "SELECT", 0), common};
  if (entry.count && entry.select)
    reject("line {}: a device takes COUNT or SELECT, but not both", node.line);
  for (const auto& [name, kernel] : members_at(node, "KERNELS")) {
    warn_of_typos(as_object(kernel, name),
                  {"ENABLE_OPTIMIZATIONS", "LOCAL_SIZE", "OPTIMIZATION_FLAGS", "REUSE_SOURCE",
                   "SHOW_BUILD_LOG", "VERBOSE", "WRITE_SOURCE"});
    KernelSettings& settings = entry.settings.kernels[name] = read_kernel(kernel);
    settings.shows_log = settings.shows_log || common.common.shows_log;
  }
  return entry;
}

/// Other programs keep their own keys in these files, so an unknown one is no error.
void DeviceConfig::warn_of_typos(const ConfigNode& node, const std::vector<std::string>& known) {
  for (const auto& [key, value] : node.members) {
    const std::optional<std::string> meant = nearest(key, known);
    if (meant && *meant != key)
      warnings_.push_back(
          fmt::format("line {}: {} is ignored; did you mean {}?", value.line, key, *meant));
  }
}

std::optional<DeviceSettings> DeviceConfig::settings_for(const DeviceInfo& device,
                                                         const std::vector<DeviceInfo>& all) const {
  if (!tree_) return DeviceSettings{};
  const auto found = entries_.find(key_of(device));
  if (found == entries_.end()) return std::nullopt;
  const auto& [count, select, settings] = found->second;
  const std::int64_t rank = rank_of(device, all);
  if (rank != select.value_or(rank) || (count && rank >= *count)) return std::nullopt;
  return settings;
}

std::string DeviceConfig::rewritten_for(const std::vector<DeviceInfo>& chosen,
                                        const std::vector<DeviceInfo>& all) const {
  ConfigNode top = tree_.value_or(ConfigNode{});
  top.members.insert({{"ENABLE_OPTIMIZATIONS", word("true")},
                      {"OPTIMIZATION_FLAGS", word("")},
                      {"SHOW_BUILD_LOG", word("false")},
                      {"VERBOSE", word("false")}});
  for (const DeviceInfo& device : all) {
    std::vector<std::int64_t> ranks;
    for (const DeviceInfo& other : chosen) {
      if (key_of(other) == key_of(device)) ranks.push_back(rank_of(other, all));
    }
    std::ranges::sort(ranks);
    const bool are_first = ranks.empty() || ranks.back() + 1 == std::ssize(ranks);
    if (!are_first && ranks.size() > 1)
      reject("a device config can take one '{}', or the first few, but no other set", device.name);

    ConfigNode& platform = entry_named(top.members["PLATFORMS"], device.platform);
    Members& entry = entry_named(platform.members["DEVICES"], device.name).members;
    entry.erase(are_first ? "SELECT" : "COUNT");
    entry[are_first ? "COUNT" : "SELECT"] =
        word(fmt::to_string(are_first ? std::ssize(ranks) : ranks[0]));
    entry.try_emplace("KERNELS");
  }
  top.members.try_emplace("PLATFORMS");
  return to_text(top);
}

}  // namespace pinion::opencl
