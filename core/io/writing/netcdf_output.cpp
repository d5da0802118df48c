// Writes NetCDF-4 through HDF5, whose writer here survives a full disk. In that format a dimension
// is a dimension scale.
#include "core/io/hdf5/hdf5_writer.hpp"
#include "core/io/writing/cf_file.hpp"
#include "core/io/writing/shared_file.hpp"

namespace pinion::io::writing {
namespace {

class NetcdfFile final : public CfFile {
 public:
  using CfFile::CfFile;

 private:
  void write_array(const std::string& name, const ArraySpec& spec,
                   const ByteSource& bytes) override {
    file_.write(name, spec, bytes);
  }

  void remove_array(const std::string& name) override { file_.remove(name); }

  void publish(const Layout& layout, const std::vector<CfVariable>& variables,
               const AttributeList& attributes, Durability durability) override {
    int number = 0;
    for (const Dimension& dimension : layout.dimensions()) {
      if (dimension.kind == Dimension::moment) continue;
      if (dimension.coordinates.empty()) {
        file_.add_bare_dimension(dimension.name, dimension.length);
      } else {
        file_.make_scale(dimension.name, dimension.name);
      }
      file_.number_dimension(dimension.name, number++);
    }
    for (const CfVariable& variable : variables) {
      for (std::size_t axis = 0; axis < variable.dimensions.size(); ++axis) {
        if (variable.dimensions[axis] != variable.name)
          file_.attach_scale(variable.name, axis, variable.dimensions[axis]);
      }
      if (!variable.is_coordinate) file_.declare_nan_as_fill(variable.name, variable.numeric);
      file_.set(variable.name, variable.attributes);
    }
    file_.set("/", attributes);
    file_.finish().commit(durability);
  }

  Hdf5Writer file_{target().destination.path, Hdf5Writer::new_netcdf_file};
};

}  // namespace

std::unique_ptr<SharedFile> make_netcdf_file(Target target) {
  return std::make_unique<NetcdfFile>(std::move(target));
}

}  // namespace pinion::io::writing
