// What NetCDF files and Zarr stores have in common: the CF conventions.
#pragma once

#include "core/io/writing/layout.hpp"
#include "core/io/writing/shared_file.hpp"

namespace pinion::io::writing {

/// An array whose values have been written.
struct CfVariable {
  std::string name;
  Numeric numeric;
  std::vector<std::string> dimensions;
  AttributeList attributes;
  bool is_coordinate;
};

class CfFile : public SharedFile {
 public:
  using SharedFile::SharedFile;

 private:
  void store(Record& record, const Frame& frame) final;
  void complete(Durability durability) final;
  CfVariable variable_of(const FieldLayout& field) const;

  /// Writes a whole array, or adds whole frames to a series.
  virtual void write_array(const std::string& name, const ArraySpec& spec,
                           const ByteSource& bytes) = 0;
  virtual void remove_array(const std::string& name) = 0;
  /// Describes the arrays and the file, and puts it in place.
  virtual void publish(const Layout& layout, const std::vector<CfVariable>& variables,
                       const AttributeList& attributes, Durability durability) = 0;

  std::set<std::string> arrays_;
};

}  // namespace pinion::io::writing
