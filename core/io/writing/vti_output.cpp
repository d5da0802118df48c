// Writes VTK's XML format for image data, which holds one time.
#include <zlib.h>

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <cstring>
#include <set>

#include "core/fields/encoding.hpp"
#include "core/io/base/npy.hpp"
#include "core/io/writing/attributes.hpp"
#include "core/io/writing/shared_file.hpp"
#include "core/io/writing/vtk_grid.hpp"
#include "core/support/messages.hpp"

namespace pinion::io::writing {
namespace {

void append_base64(AtomicFile& file, std::string_view bytes) {
  namespace base64 = boost::beast::detail::base64;
  constexpr std::size_t block = 3 << 18;
  std::string text(base64::encoded_size(std::min(block, bytes.size())), '\0');
  for (std::size_t at = 0; at < bytes.size(); at += block)
    file.append(
        {text.data(), base64::encode(text.data(), &bytes[at], std::min(block, bytes.size() - at))});
}

std::string vti_header(const std::vector<std::uint64_t>& numbers) {
  return std::string(as_text(std::as_bytes(std::span(numbers))));
}

/// The length and the data are one stream, so a first block takes both, to a multiple of 3 bytes.
void append_plain(AtomicFile& file, std::string_view bytes) {
  append_base64(file, vti_header({bytes.size()}) + bytes[0]);
  append_base64(file, bytes.substr(1));
}

/// The sizes of the blocks are one stream, and the blocks are another.
void append_deflated(AtomicFile& file, std::string_view bytes, int level) {
  constexpr std::size_t block = 1 << 18;
  std::vector<std::uint64_t> header{(bytes.size() + block - 1) / block, block,
                                    bytes.size() % block};
  std::string packed;
  for (std::size_t at = 0; at < bytes.size(); at += block) {
    const std::string_view part = bytes.substr(at, block);
    const std::size_t start = packed.size();
    uLongf size = compressBound(part.size());
    packed.resize(start + size);
    if (compress2(reinterpret_cast<Bytef*>(&packed[start]), &size,
                  reinterpret_cast<const Bytef*>(part.data()), part.size(), level) != Z_OK)
      throw std::bad_alloc();
    packed.resize(start + size);
    header.push_back(size);
  }
  append_base64(file, vti_header(header));
  append_base64(file, packed);
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += std::string_view("<>&\"").find(c) != std::string_view::npos
                   ? fmt::format("&#{};", int{c})
                   : std::string{c};
  return escaped;
}

/// Formats an array of field data. VTK spells text as the codes of its bytes, with a final zero.
std::string field_data_element(const std::string& name, const AttributeValue& value) {
  const auto element = [&](const char* tag, const char* type, std::size_t tuples,
                           const auto& numbers) {
    return fmt::format(
        "<{0} type=\"{1}\" Name=\"{2}\" NumberOfTuples=\"{3}\" format=\"ascii\">{4}</{0}>\n", tag,
        type, xml_escaped(name), tuples, fmt::join(numbers, " "));
  };
  const auto format = [&]<class T>(const T& held) {
    if constexpr (std::is_same_v<T, std::string>) {
      const auto* letters = reinterpret_cast<const unsigned char*>(held.c_str());
      const std::vector<int> codes(letters, letters + std::strlen(held.c_str()) + 1);
      return element("Array", "String", 1, codes);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return element("DataArray", std::is_integral_v<T> ? "Int64" : "Float64", 1, std::array{held});
    } else {
      return element("DataArray", "Float64", held.size(), held);
    }
  };
  return std::visit(format, value);
}

/// Returns what the file says about its time, its axes, its fields and its run.
AttributeList vti_facts(const VtkGrid& grid, const std::vector<Record*>& records) {
  const Output& first = records[0]->output;
  AttributeList facts = attributes_of(records[0]->moments.at(0), first);
  for (const Metadata::Axis& axis : grid.listed) facts.emplace_back(axis.name, axis.values);
  for (const Metadata::Axis& axis : grid.axes()) {
    if (!axis.units.empty()) facts.emplace_back(axis.name + "_units", axis.units);
  }
  for (const Record* record : records) {
    for (const auto& [name, text] : description_of(record->output))
      facts.emplace_back(record->output.name() + '_' + name, text);
  }
  return facts + provenance_of(*first.run);
}

class VtiFile final : public SharedFile {
 public:
  using SharedFile::SharedFile;

 private:
  void store(Record& record, const Frame& frame) override {
    std::vector<std::byte> buffer;
    values_[&record] = frame.view(buffer).to_array();
  }

  void complete(Durability durability) override {
    const std::vector<Record*> all = records();
    std::vector<Output> outputs;
    for (const Record* record : all) outputs.push_back(record->output);
    const VtkGrid grid(outputs);
    compression_ = outputs[0].compression;
    const std::string extent =
        fmt::format("0 {} 0 {} 0 {}", grid.points[0] - 1, grid.points[1] - 1, grid.points[2] - 1);
    file_.append(fmt::format(
        R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64"{}>
<ImageData WholeExtent="{}" Origin="{}" Spacing="{}">
)",
        compression_ > 0 ? R"( compressor="vtkZLibDataCompressor")" : "", extent,
        fmt::join(grid.origin, " "), fmt::join(grid.spacing, " ")));
    write_field_data(grid, all);
    file_.append(fmt::format("<Piece Extent=\"{}\">\n", extent));
    write_point_data(grid, all);
    file_.append("</Piece>\n</ImageData>\n</VTKFile>\n");
    file_.commit(durability);
  }

  void write_field_data(const VtkGrid& grid, const std::vector<Record*>& all) {
    file_.append("<FieldData>\n" +
                 field_data_element("TimeValue", vtk_time_of(all[0]->moments.at(0))));
    std::set<std::string> names{"TimeValue"};
    const auto take = [&](const std::string& name) {
      return *names.insert(unused_name(name, [&](const auto& one) { return names.contains(one); }))
                  .first;
    };
    for (const Record* record : all) {
      const Output& output = record->output;
      if (grid.has_on_points(output)) continue;
      write_array(output, take(output.name()), view_of(values_.at(record), output.field.type),
                  false);
    }
    for (const auto& [name, value] : vti_facts(grid, all))
      file_.append(field_data_element(take(name), value));
    file_.append("</FieldData>\n");
  }

  void write_point_data(const VtkGrid& grid, std::vector<Record*> all) {
    std::erase_if(all, [&](const Record* record) { return !grid.has_on_points(record->output); });
    std::map<std::string, std::string> active;
    for (const Record* record : all)
      active.try_emplace(vtk_attribute_of(record->output), record->output.name());
    std::string tag = "<PointData";
    for (const auto& [kind, name] : active)
      tag += fmt::format(" {}=\"{}\"", kind, xml_escaped(name));
    file_.append(tag + ">\n");
    for (const Record* record : all) {
      const Output& output = record->output;
      Array& values = values_.at(record);
      if (std::vector<std::byte> buffer; has_spatial_tensors(output))
        values = to_vtk_order(view_of(values, output.field.type), output).view(buffer).to_array();
      write_array(output, output.name(), view_of(values, vtk_type_of(output)),
                  has_spatial_tensors(output));
    }
    file_.append("</PointData>\n");
  }

  /// The attributes that start with Pinion let it read the field back with its own type.
  void write_array(const Output& output, const std::string& name, const ConstView& values,
                   bool is_xyz) {
    constexpr std::array elements{"real", "complex", "color"};
    const FieldType& type = output.field.type;
    file_.append(fmt::format(
        "<DataArray type=\"Float{}\" Name=\"{}\" NumberOfComponents=\"{}\" NumberOfTuples=\"{}\" "
        "format=\"binary\" PinionShape=\"{}\" PinionTensor=\"{}\" PinionElement=\"{}\"{}>\n",
        values.encoding() == Encoding::f32 ? 32 : 64, xml_escaped(name),
        vtk_components_of(values.type()), type.points(), fmt::join(type.shape, " "),
        fmt::join(type.tensor, " "), elements.at(static_cast<std::size_t>(type.element)),
        is_xyz ? R"( PinionOrder="xyz")" : ""));
    if (compression_ > 0) {
      append_deflated(file_, as_text(values.bytes()), compression_);
    } else {
      append_plain(file_, as_text(values.bytes()));
    }
    file_.append("\n</DataArray>\n");
  }

  AtomicFile file_{target().destination.path};
  std::map<const Record*, Array> values_;
  int compression_ = 0;
};

}  // namespace

std::unique_ptr<SharedFile> make_vti_file(Target target) {
  return std::make_unique<VtiFile>(std::move(target));
}

}  // namespace pinion::io::writing
