#include "core/io/tiff/tiff_series.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/io/base/xml.hpp"
#include "core/io/variables/memory_variable.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

struct Directory {
  std::uint64_t position;
  PageLayout layout;
  /// This is false for an overview, a thumbnail or a mask.
  bool is_page;
  /// Whether more pages could follow this one's data without directories of their own.
  bool is_plain;
  /// The shape of the array that tifffile has saved from this page on.
  std::optional<Shape> saved_shape;
};

std::optional<Shape> tifffile_shape(const std::string& description) {
  if (!description.starts_with('{')) return std::nullopt;
  const nlohmann::json parsed = nlohmann::json::parse(description, nullptr, false);
  const auto lengths = parsed.find("shape");
  if (lengths == parsed.end() || !lengths->is_array() || lengths->size() > 32) return std::nullopt;
  Shape shape;
  for (const nlohmann::json& length : *lengths) {
    if (!length.is_number_unsigned() || length == 0 || length > UINT32_MAX) return std::nullopt;
    shape.push_back(length.get<std::int64_t>());
  }
  return shape;
}

Directory current_directory(const TiffFile& file) {
  const auto kind = file.number<std::uint32_t>(TIFFTAG_SUBFILETYPE, 0);
  return {.position = file.directory(),
          .layout = PageLayout(file),
          .is_page = (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0,
          .is_plain = file.number<std::uint32_t>(TIFFTAG_TILEWIDTH, 0) == 0 &&
                      file.number<std::uint16_t>(TIFFTAG_COMPRESSION, 1) == COMPRESSION_NONE,
          .saved_shape = tifffile_shape(file.text(TIFFTAG_IMAGEDESCRIPTION))};
}

/// Returns an empty series with the axes that tifffile has declared in a directory. A shape that
/// does not end in the page's was copied from another picture, and is ignored.
std::optional<TiffSeries> declared_by_tifffile(const Directory& directory) {
  if (!directory.saved_shape) return std::nullopt;
  const PageLayout& layout = directory.layout;
  const Shape page =
      squeezed(layout.is_planar ? Shape{layout.samples, layout.rows, layout.columns}
                                : Shape{layout.rows, layout.columns, layout.samples});
  const Shape& whole = *directory.saved_shape;
  for (auto start = whole.end();; --start) {
    const Shape tail(start, whole.end());
    if (squeezed(tail) == page)
      return TiffSeries{.layout = layout, .stack = {whole.begin(), start}, .saved_page = tail};
    if (start == whole.begin()) return std::nullopt;
  }
}

/// Returns the count in a line such as "slices=12" of ImageJ's description, or 1.
std::int64_t imagej_count(const std::string& description, const std::string& key) {
  const std::size_t line = description.find('\n' + key + '=');
  std::uint32_t count = 1;
  if (line != std::string::npos) {
    std::from_chars(description.data() + line + key.size() + 2,
                    description.data() + description.size(), count);
  }
  return std::max<std::int64_t>(count, 1);
}

Shape imagej_stack(const std::string& description) {
  const std::int64_t images = imagej_count(description, "images");
  const Shape stack{imagej_count(description, "frames"), imagej_count(description, "slices"),
                    imagej_count(description, "channels")};
  return squeezed(claimed_count(stack) == static_cast<double>(images) ? stack : Shape{images});
}

/// Checks that a series has the pages that it declares. Several times as many, as from arrays that
/// were appended one by one, give it another axis.
void complete(TiffSeries& series, const Directory& first, std::uint64_t file_size) {
  const std::int64_t count = std::ssize(series.directories);
  const double declared = claimed_count(series.stack);
  if (declared > static_cast<double>(count)) {
    const PageLayout& layout = series.layout;
    const double bytes =
        declared * claimed_count({layout.rows, layout.columns, layout.samples, layout.bits}) / 8;
    if (count == 1 && first.is_plain && bytes <= static_cast<double>(file_size)) return;
    reject("it is cut short or damaged: it declares {} pages, but has {}", declared, count);
  }
  const std::int64_t each = element_count(series.stack);
  if (count % each != 0) {
    series.stack = {count};
  } else if (count > each) {
    series.stack = joined({count / each}, series.stack);
  }
}

/// Puts the pages that have the same layout and the same declared shape in one series.
std::vector<TiffSeries> series_by_layout(const std::vector<Directory>& directories,
                                         const std::string& description, std::uint64_t file_size) {
  std::vector<TiffSeries> all;
  std::vector<const Directory*> firsts;
  std::map<std::pair<PageLayout, std::optional<Shape>>, std::size_t> by_shape;
  std::map<PageLayout, std::size_t> latest;
  for (const Directory& directory : directories) {
    if (!directory.is_page) continue;
    const PageLayout& layout = directory.layout;
    const std::optional<TiffSeries> declared = declared_by_tifffile(directory);
    if (declared || !latest.contains(layout)) {
      const auto [entry, is_new] = by_shape.emplace(
          std::pair(layout, declared ? directory.saved_shape : std::nullopt), all.size());
      if (is_new) {
        all.push_back(declared.value_or(TiffSeries{layout}));
        firsts.push_back(&directory);
      }
      latest[layout] = entry->second;
    }
    all[latest[layout]].directories.push_back(directory.position);
  }
  if (all.empty()) reject("it has only thumbnails or masks");
  if (description.starts_with("ImageJ=")) {
    all[0].stack = imagej_stack(description);
    all[0].is_from_imagej = true;
  }
  for (std::size_t k = 0; k < all.size(); ++k) complete(all[k], *firsts[k], file_size);
  return all;
}

/// Returns the series that an OME `Pixels` element describes. Throws unless the file whose
/// identifier is `uuid` has all of its planes.
TiffSeries ome_series(const XmlElement& pixels, const std::string& uuid,
                      const std::vector<Directory>& directories) {
  const std::string order = pixels.get("DimensionOrder");
  if (order.size() != 5 || !order.starts_with("XY")) reject("the order of the axes is unknown");
  const XmlElement* channel = pixels.first("Channel");
  const std::int64_t samples = channel == nullptr ? 1 : channel->count("SamplesPerPixel", 1);
  const std::string axes{order[4], order[3], order[2]};
  Shape stack;
  for (const char axis : axes) {
    const std::int64_t length = pixels.count(fmt::format("Size{}", axis), 1);
    stack.push_back(axis == 'C' && samples > 1 ? length / samples : length);
  }
  const std::int64_t available = std::ssize(directories);
  if (claimed_count(stack) == 0 || claimed_count(stack) > static_cast<double>(available))
    reject("planes are missing");

  std::vector<const Directory*> planes(element_count(stack));
  for (const XmlElement* data : pixels.all("TiffData")) {
    const XmlElement* file = data->first("UUID");
    if (file != nullptr && !uuid.empty() && file->text != uuid) reject("it spans several files");
    std::int64_t plane = 0;
    for (std::size_t k = 0; k < axes.size(); ++k)
      plane =
          plane * stack[k] + std::min(data->count(fmt::format("First{}", axes[k]), 0), available);
    const std::int64_t first = data->count("IFD", 0);
    const std::int64_t count =
        data->count("PlaneCount", data->attributes.contains("IFD") ? 1 : std::ssize(planes));
    if (plane + count > std::ssize(planes) || first + count > available)
      reject("planes are missing");
    for (std::int64_t k = 0; k < count; ++k) {
      if (planes[plane + k] != nullptr) reject("a plane is listed twice");
      planes[plane + k] = &directories[first + k];
    }
  }
  if (std::ranges::count(planes, nullptr) > 0) reject("planes are missing");
  TiffSeries series{.layout = planes[0]->layout, .stack = squeezed(stack)};
  for (const Directory* plane : planes) {
    if (plane->layout != series.layout) reject("the planes differ");
    series.directories.push_back(plane->position);
  }
  return series;
}

std::vector<TiffSeries> series_by_ome(const std::string& description,
                                      const std::vector<Directory>& directories) {
  if (!description.starts_with('<') || description.find("OME") == std::string::npos) return {};
  try {
    const XmlElement root = parse_xml(description);
    std::vector<TiffSeries> all;
    std::size_t planes = 0;
    for (const XmlElement* image : root.all("Image")) {
      for (const XmlElement* pixels : image->all("Pixels")) {
        all.push_back(ome_series(*pixels, root.get("UUID"), directories));
        planes += all.back().directories.size();
        if (planes > directories.size()) return {};
      }
    }
    return all;
  } catch (const InputError&) {
    // One file of a set, or an acquisition that was stopped early, is still a stack of its pages.
    return {};
  }
}

}  // namespace

std::vector<TiffSeries> find_series(TiffFile& file) {
  const std::string description = file.text(TIFFTAG_IMAGEDESCRIPTION);
  std::vector<Directory> directories;
  do {
    directories.push_back(current_directory(file));
  } while (file.go_to_next());
  std::vector<TiffSeries> all = series_by_ome(description, directories);
  return all.empty() ? series_by_layout(directories, description, file.bytes().size()) : all;
}

}  // namespace pinion::io
