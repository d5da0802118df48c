// One array of a .vti file, as VTK orders it.
#pragma once

#include <memory>

#include "core/io/variables/chunks.hpp"
#include "core/io/variables/even_axis.hpp"
#include "core/io/vti/vti_data.hpp"

namespace pinion::io {

/// Reads an array of point or cell data from all pieces, with the axes z, y, x and component.
class VtiArray {
 public:
  /// `part` may be empty if the file has only one array. If the file has no array of that name and
  /// `part` is "x", "y" or "z", any array is opened, for its grid.
  VtiArray(const std::filesystem::path& path, const std::string& part);

  const std::string& name() const { return name_; }
  const Shape& shape() const { return whole_.counts; }
  /// Returns the array's element in the first piece.
  const XmlElement& element() const { return *pieces_[0].element; }
  /// Whether the file names this array as its tensors.
  bool is_tensors() const { return is_tensors_; }
  /// Returns the coordinates of the points or of the cells' centres along x, y or z, for 0, 1 or 2.
  /// A rotated grid has none, and nor has field data.
  std::optional<EvenAxis> axis(std::size_t direction) const;

  Array read(const Box& box);

 private:
  struct Piece {
    Box place;
    const XmlElement* element;
    std::unique_ptr<VtiData> data{};
  };

  /// Returns the points or the cells of an extent, which are numbered as in the file.
  Box box_of(const XmlElement& element, const std::string& attribute) const;
  /// Opens an array that lies on no grid, if there is one of this name.
  bool find_field_data(const std::string& array);
  void find_pieces(const std::string& array);
  void check_cover(const Box& box) const;

  InputFile file_;
  XmlElement root_;
  VtiEncoding encoding_;
  const XmlElement* image_;
  std::string name_;
  bool is_cell_data_ = false;
  bool is_field_data_ = false;
  bool is_tensors_ = false;
  std::int64_t components_ = 1;
  Box whole_;
  std::vector<Piece> pieces_;
};

}  // namespace pinion::io
