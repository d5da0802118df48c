#include "core/io/tiff/tiff.hpp"

#include <algorithm>

#include "core/io/tiff/geotiff.hpp"
#include "core/io/tiff/tiff_series.hpp"
#include "core/support/arithmetic.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

/// What a series' samples mean. All but `numbers` are pictures, whose levels are scaled to [0, 1].
enum class Pixels : std::uint8_t { numbers, grey, inverted_grey, palette, rgb };

Pixels pixels_of(const TiffFile& file, const TiffSeries& series) {
  const PageLayout& layout = series.layout;
  if (layout.format != SAMPLEFORMAT_UINT || has_geo_tags(file)) return Pixels::numbers;
  const std::int64_t colors = layout.samples - (file.has_alpha() ? 1 : 0);
  if (layout.photometric == PHOTOMETRIC_RGB)
    return colors == 3 && layout.bits <= 16 ? Pixels::rgb : Pixels::numbers;
  if (colors != 1 || layout.bits > 8) return Pixels::numbers;
  // ImageJ's palette only says how to display the levels.
  if (layout.photometric == PHOTOMETRIC_PALETTE)
    return series.is_from_imagej ? Pixels::grey : Pixels::palette;
  // tifffile saves an array of booleans as black on white.
  const bool is_boolean = layout.bits == 1 && series.saved_page;
  return layout.photometric == PHOTOMETRIC_MINISWHITE && !is_boolean ? Pixels::inverted_grey
                                                                     : Pixels::grey;
}

bool ends_in(const Shape& shape, const Shape& end) {
  return shape.size() >= end.size() && std::equal(end.rbegin(), end.rend(), shape.rbegin());
}

class TiffVariable final : public Variable {
 public:
  TiffVariable(std::unique_ptr<TiffFile> file, TiffSeries series, bool is_as_stored)
      : file_(std::move(file)), series_(std::move(series)) {
    open_page(0);
    declared_ = is_as_stored ? Pixels::numbers : pixels_of(*file_, series_);
    // tifffile saves a stack of three or four grey frames as planes of RGB, and reads back a stack.
    const bool may_be_stack = layout().is_planar && series_.saved_page;
    arrange(may_be_stack ? Pixels::numbers : declared_, layout().is_planar);
  }

  Shape shape() const override { return shape_; }

  Origin origin() const override {
    if (pixels_ == Pixels::numbers) {
      const bool is_bytes = layout().format == SAMPLEFORMAT_UINT && layout().bits == 8;
      return is_bytes ? Origin::bytes : Origin::numbers;
    }
    return is_color() ? Origin::color_image : Origin::grey_image;
  }

  std::string axis_name(std::size_t axis) const override {
    if (roles_[axis] != rows && roles_[axis] != columns) return {};
    return (roles_[axis] == columns) != transposes() ? "x" : "y";
  }

  std::optional<Coordinate> coordinate(std::size_t axis) const override {
    if (axis_name(axis).empty()) return std::nullopt;
    open_page(0);
    const std::optional<EvenAxis> found = geo_axis(*file_, roles_[axis] == columns);
    return found ? std::optional(found->coordinate()) : std::nullopt;
  }

  /// Moves the bands to where the field has them, since their place is often an accident of
  /// storage.
  void suit(const Shape& wanted) override {
    if (pixels_ != Pixels::numbers || layout().samples == 1 || ends_in(shape_, wanted)) return;
    Shape grid{layout().rows, layout().columns};
    if (transposes()) std::swap(grid[0], grid[1]);
    if (ends_in(wanted, joined(grid, {declared_ == Pixels::rgb ? 3 : layout().samples}))) {
      arrange(declared_, false);
    } else if (ends_in(wanted, grid)) {
      arrange(pixels_, true);
    }
  }

  Array read(const Box& box) const override {
    check_memory_for(claimed_count(box.counts) * sizeof(float));
    Box in_page{{0, 0, 0}, {1, 1, 1}};
    Shape pages = box.counts;
    for (std::size_t axis = 0; axis < roles_.size(); ++axis) {
      const Role role = roles_[axis];
      if (role == stack) continue;
      pages[axis] = 1;
      in_page.counts[role] = box.counts[axis];
      in_page.first[role] =
          flips(role) ? shape_[axis] - box.first[axis] - box.counts[axis] : box.first[axis];
    }
    std::optional<Array> values;
    Shape position(pages.size());
    do {
      Box place = box;
      std::int64_t page = 0;
      for (std::size_t axis = 0; axis < roles_.size(); ++axis) {
        if (roles_[axis] != stack) continue;
        place.first[axis] += position[axis];
        place.counts[axis] = 1;
        page = page * shape_[axis] + place.first[axis];
      }
      const Block block = as_block(read_page(page, in_page));
      if (!values) values = zeros_like(block.values, box.counts);
      copy_overlap(block, place, *values, box);
    } while (next_position(position, pages));
    return std::move(*values);
  }

 private:
  /// What an axis runs along. The first three number the axes of a `TiffPage`.
  enum Role : std::uint8_t { rows, columns, samples, stack };

  const PageLayout& layout() const { return series_.layout; }
  bool is_color() const { return pixels_ == Pixels::palette || pixels_ == Pixels::rgb; }
  bool transposes() const { return layout().orientation >= ORIENTATION_LEFTTOP; }

  bool flips(Role role) const {
    const int code = layout().orientation;
    if (role == rows) return code == 3 || code == 4 || code == 6 || code == 7;
    return role == columns && (code == 2 || code == 3 || code >= 7);
  }

  void arrange(Pixels pixels, bool has_bands_first) {
    pixels_ = pixels;
    const std::int64_t bands = pixels == Pixels::numbers ? layout().samples : (is_color() ? 3 : 1);
    const Shape lengths{layout().rows, layout().columns, bands, 1};
    std::vector<Role> page{rows, columns};
    if (transposes()) std::swap(page[0], page[1]);
    if (bands > 1) page.insert(has_bands_first && !is_color() ? page.begin() : page.end(), samples);
    if (series_.saved_page && !is_color() && bands == layout().samples) {
      // The saved array decides which axes of length 1 there are.
      std::erase_if(page, [&](Role role) { return lengths[role] == 1; });
      for (std::int64_t axis = 0; axis < std::ssize(*series_.saved_page); ++axis) {
        if ((*series_.saved_page)[axis] == 1) page.insert(page.begin() + axis, stack);
      }
    }
    shape_ = series_.stack;
    roles_.assign(shape_.size(), stack);
    for (const Role role : page) {
      roles_.push_back(role);
      shape_.push_back(lengths[role]);
    }
  }

  void open_page(std::int64_t page) const {
    if (page_ && page == page_number_) return;
    page_.reset();
    const bool has_directory = page < std::ssize(series_.directories);
    file_->go_to(series_.directories[has_directory ? page : 0]);
    if (PageLayout(*file_) != layout()) reject("it was changed while it was read");
    page_.emplace(*file_, has_directory ? 0 : page);
    page_number_ = page;
  }

  Array read_page(std::int64_t page, const Box& box) const {
    open_page(page);
    if (pixels_ == Pixels::numbers) return page_->read(box);
    if (pixels_ == Pixels::palette) return look_up_colors(box);
    std::vector<double> levels = page_->read(box).to_vector();
    const double white = (1 << layout().bits) - 1;
    for (double& level : levels)
      level = (pixels_ == Pixels::inverted_grey ? white - level : level) / white;
    return {box.counts, std::move(levels)};
  }

  Array look_up_colors(const Box& box) const {
    const std::vector<double> palette = file_->palette();
    const Array entries = page_->read(
        {{box.first[rows], box.first[columns], 0}, {box.counts[rows], box.counts[columns], 1}});
    Array colors = zeros_like(entries, box.counts);
    std::size_t at = 0;
    for (const double entry : entries.values<double>()) {
      // A later page of the series may have a no-data value or a scale of its own.
      if (!(entry >= 0 && 3 * entry < static_cast<double>(palette.size())))
        reject("a pixel has no entry in its palette");
      for (std::int64_t k = 0; k < box.counts[samples]; ++k)
        colors.set(at++, palette[3 * static_cast<std::size_t>(entry) + box.first[samples] + k]);
    }
    return colors;
  }

  /// Presents a part of a page with the axes of this array.
  Block as_block(Array values) const {
    const Shape counts = values.shape();
    const Shape strides = joined(strides_in_c_order(counts), {0});
    Block block{std::move(values)};
    for (const Role role : roles_) {
      block.strides.push_back(flips(role) ? -strides[role] : strides[role]);
      if (flips(role)) block.start += (counts[role] - 1) * strides[role];
    }
    return block;
  }

  std::unique_ptr<TiffFile> file_;
  TiffSeries series_;
  /// What the tags say, and how the samples are read.
  Pixels declared_ = Pixels::numbers;
  Pixels pixels_ = Pixels::numbers;
  Shape shape_;
  std::vector<Role> roles_;
  mutable std::optional<TiffPage> page_;
  mutable std::int64_t page_number_ = 0;
};

}  // namespace

bool is_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  const std::string_view start = head.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

std::unique_ptr<Variable> open_tiff(const std::filesystem::path& path, const std::string& part) {
  auto file = std::make_unique<TiffFile>(path);
  if (part == "x" || part == "y") {
    const std::optional<EvenAxis> axis = geo_axis(*file, part == "x");
    if (!axis) reject("it has no coordinates: it is not a GeoTIFF, or its grid is rotated");
    return std::make_unique<AxisVariable>(*axis, part);
  }
  std::vector<TiffSeries> all = find_series(*file);
  std::vector<std::string> numbers;
  for (std::size_t k = 0; k < all.size(); ++k) numbers.push_back(std::to_string(k));
  const bool is_as_stored = part == "stored";
  const std::size_t chosen = is_as_stored ? 0 : std::stoul(choose_part(part, numbers, "image"));
  return std::make_unique<TiffVariable>(std::move(file), std::move(all[chosen]), is_as_stored);
}

}  // namespace pinion::io
