#include "core/io/reading/sequence_checks.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <regex>
#include <set>

#include "core/io/tables/cells.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using Names = std::vector<std::string>;

/// Returns the groups that a pattern matches in each name, or nothing if one name lacks it.
std::vector<Names> groups_in(const Names& names, const char* pattern) {
  const std::regex expression(pattern);
  std::vector<Names> all;
  for (const std::string& name : names) {
    const std::string text = lowercase(name);
    std::smatch match;
    if (!std::regex_search(text, match, expression)) return {};
    all.emplace_back(match.begin() + 1, match.end());
  }
  return all;
}

/// Refuses names that differ in a word which says when, since words are sorted by the alphabet.
void check_words(const Names& names, const char* pattern, std::string_view kind) {
  const std::vector<Names> words = groups_in(names, pattern);
  const auto change = std::ranges::adjacent_find(words, std::not_equal_to());
  if (change == words.end()) return;
  const std::size_t k = change - words.begin();
  reject("the order of {} and {} depends on {}; number the files instead", names[k], names[k + 1],
         kind);
}

/// A date that ends in its year may start with the day or the month. Either way must be in order,
/// unless it would have a thirteenth month.
void check_dates(const Names& names) {
  const std::vector<Names> dates =
      groups_in(names, R"((?:^|\D)([0-3]?\d)[-._]([0-3]?\d)[-._]((?:19|20)\d\d)(?!\d))");
  for (const std::size_t month : {0, 1}) {
    std::vector<std::array<int, 3>> days;
    for (const Names& date : dates)
      days.push_back({std::stoi(date[2]), std::stoi(date[month]), std::stoi(date[1 - month])});
    const auto late = std::ranges::is_sorted_until(days);
    if (late == days.end() || std::ranges::any_of(days, [](auto day) { return day[1] > 12; }))
      continue;
    const std::size_t k = late - days.begin();
    reject(
        "the order of {} and {} depends on how their dates are read; put the year first, then the "
        "month",
        names[k - 1], names[k]);
  }
}

}  // namespace

void check_times_in(const Names& names) {
  check_dates(names);
  check_words(
      names,
      R"((?:^|[^a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z]))",
      "the names of months");
  check_words(names, R"(\d[ _]?(am|pm)(?![a-z]))", "AM and PM");
  check_words(names, R"(\d[ _]?(fs|ps|ns|us|ms|s|min|h)(?![a-z0-9]))", "units of time");
}

void check_for_one_series(const Names& names) {
  // The key is a name without its digits, and the value has the digits of each such name.
  std::map<std::string, std::set<std::string>> series;
  std::map<std::string, std::string> examples;
  for (const std::string& name : names) {
    std::string words;
    std::string numbers;
    for (const char c : name) (is_digit(c) ? numbers : words) += c;
    // Signs and points belong to the numbers.
    std::erase_if(words, [](char c) { return c == '-' || c == '.'; });
    series[words].insert(numbers);
    examples.emplace(words, name);
  }
  std::map<std::set<std::string>, std::string> seen;
  for (const auto& [words, numbers] : series) {
    const auto [other, is_new] = seen.emplace(numbers, examples[words]);
    if (is_new || numbers.size() < 2) continue;
    reject(
        "{} and {} start two series with the same numbers, so their order is not clear; use a "
        "pattern that matches one, or * for both",
        other->second, examples[words]);
  }
}

}  // namespace pinion::io
