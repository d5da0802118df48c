#include "core/io/base/xml.hpp"

#include <expat.h>

#include <charconv>
#include <cmath>
#include <exception>
#include <memory>
#include <utility>

#include "core/io/base/input_checks.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

class XmlTreeBuilder {
 public:
  explicit XmlTreeBuilder(const XmlOptions& options) : options_(options) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handler<&XmlTreeBuilder::start>,
                          handler<&XmlTreeBuilder::end>);
    XML_SetCharacterDataHandler(parser_.get(), handler<&XmlTreeBuilder::add_text>);
    XML_SetEntityDeclHandler(parser_.get(), handler<&XmlTreeBuilder::declare_entity>);
  }

  XmlElement build(const std::function<std::string_view()>& next) {
    for (bool is_last = false; !is_last && !has_stopped_;) {
      const std::string_view block = next();
      is_last = block.empty();
      const XML_Status status =
          XML_Parse(parser_.get(), block.data(), static_cast<int>(block.size()), is_last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK && !has_stopped_) {
        reject("its XML is {} in line {}: {}", is_last ? "cut short" : "damaged",
               XML_GetCurrentLineNumber(parser_.get()),
               XML_ErrorString(XML_GetErrorCode(parser_.get())));
      }
    }
    return std::move(document_.children.at(0));
  }

 private:
  struct OpenElement {
    XmlElement* element;
    bool keeps_text;
  };

  /// Calls a member for expat, through whose C code no exception may pass.
  template <auto member, class... Arguments>
  static void handler(void* data, Arguments... arguments) {
    auto* self = static_cast<XmlTreeBuilder*>(data);
    if (self->has_stopped_) return;
    try {
      (self->*member)(arguments...);
    } catch (...) {
      self->failure_ = std::current_exception();
      self->stop();
    }
  }

  void stop() {
    has_stopped_ = true;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  void start(std::string_view name, const char** attributes) {
    constexpr std::size_t deepest = 64;
    constexpr std::size_t most_elements = 1 << 21;
    if (open_.size() > deepest) reject("its XML is nested more than {} deep", deepest);
    if (++elements_ > most_elements) reject("its XML has more than {} elements", most_elements);
    XmlElement& element = open_.back().element->children.emplace_back();
    element.name = name.substr(name.find(':') + 1);
    for (; *attributes != nullptr; attributes += 2)
      element.attributes[attributes[0]] = attributes[1];
    element.content_offset =
        XML_GetCurrentByteIndex(parser_.get()) + XML_GetCurrentByteCount(parser_.get());
    open_.push_back({&element, !options_.keeps_text || options_.keeps_text(element)});
    if (element.name == options_.last_element) stop();
  }

  void end(const char* /*name*/) { open_.pop_back(); }

  void add_text(const char* text, int length) {
    if (!open_.back().keeps_text) return;
    std::string& kept = open_.back().element->text;
    if (kept.size() + length > kept.capacity())
      check_memory_for(static_cast<double>(kept.size() + length));
    kept.append(text, length);
  }

  void declare_entity(const char* name, int /*is_parameter*/, const char* /*value*/, int /*length*/,
                      const char* /*base*/, const char* /*system_id*/, const char* /*public_id*/,
                      const char* /*notation*/) {
    reject("its XML declares the entity '{}', and entities are not read", name);
  }

  const XmlOptions& options_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  XmlElement document_;
  std::vector<OpenElement> open_{{&document_, false}};
  std::size_t elements_ = 0;
  bool has_stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::string XmlElement::get(const std::string& attribute, const std::string& otherwise) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? otherwise : found->second;
}

std::vector<double> XmlElement::numbers(const std::string& attribute) const {
  return with_context("the attribute " + attribute,
                      [&] { return parse_number_list(get(attribute)); });
}

std::vector<std::int64_t> XmlElement::counts(const std::string& attribute) const {
  std::vector<std::int64_t> found;
  for (const double number : numbers(attribute)) {
    if (number < 0 || number > 0x1p53 || number != std::floor(number))
      reject("the attribute {} has {}, which is not a count", attribute, number);
    found.push_back(static_cast<std::int64_t>(number));
  }
  return found;
}

std::int64_t XmlElement::count(const std::string& attribute, std::int64_t otherwise) const {
  const std::vector<std::int64_t> found = counts(attribute);
  if (found.size() > 1) reject("the attribute {} has more than one number", attribute);
  return found.empty() ? otherwise : found[0];
}

std::vector<const XmlElement*> XmlElement::all(std::string_view child) const {
  std::vector<const XmlElement*> found;
  for (const XmlElement& one : children) {
    if (one.name == child) found.push_back(&one);
  }
  return found;
}

const XmlElement* XmlElement::first(std::string_view child) const {
  const std::vector<const XmlElement*> found = all(child);
  return found.empty() ? nullptr : found[0];
}

XmlElement parse_xml(const std::function<std::string_view()>& next, const XmlOptions& options) {
  return XmlTreeBuilder(options).build(next);
}

XmlElement parse_xml(std::string_view document) {
  const auto next = [&] {
    const std::string_view block = document.substr(0, 1 << 24);
    document.remove_prefix(block.size());
    return block;
  };
  return parse_xml(next, {});
}

std::vector<double> parse_number_list(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  std::vector<double> numbers;
  for (std::size_t at = 0; (at = text.find_first_not_of(spaces, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(spaces, at) - at);
    const auto [end, error] = std::from_chars(word.begin() + (word[0] == '+' ? 1 : 0), word.end(),
                                              numbers.emplace_back());
    if (error != std::errc{} || end != word.end())
      reject("'{}' is not a number", word.substr(0, 40));
    at += word.size();
  }
  return numbers;
}

}  // namespace pinion::io
