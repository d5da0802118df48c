// Parses XML into a tree, through expat.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinion::io {

struct XmlElement {
  /// The name has no namespace prefix.
  std::string name{};
  std::map<std::string, std::string> attributes{};
  std::string text{};
  std::vector<XmlElement> children{};
  /// The position in the document of the first byte after the start tag.
  std::uint64_t content_offset = 0;

  std::string get(const std::string& attribute, const std::string& otherwise = "") const;
  /// Returns the numbers in an attribute, and none if it is absent. Throws if it has other words.
  std::vector<double> numbers(const std::string& attribute) const;
  /// These do the same for whole numbers that are not negative.
  std::vector<std::int64_t> counts(const std::string& attribute) const;
  std::int64_t count(const std::string& attribute, std::int64_t otherwise) const;
  std::vector<const XmlElement*> all(std::string_view child) const;
  const XmlElement* first(std::string_view child) const;
};

struct XmlOptions {
  /// Chooses the elements whose text is kept. By default, all are.
  std::function<bool(const XmlElement&)> keeps_text{};
  /// Parsing ends after the start tag of an element of this name.
  std::string last_element{};
};

/// Returns the root of a document, whose blocks come from `next` until one is empty. Throws an
/// InputError if the document is not well formed, or declares entities.
XmlElement parse_xml(const std::function<std::string_view()>& next, const XmlOptions& options);
XmlElement parse_xml(std::string_view document);

/// Parses numbers that white space separates. Throws an InputError for any other word.
std::vector<double> parse_number_list(std::string_view text);

}  // namespace pinion::io
