// Reads the attributes of an existing file, in the form in which they can be written again.
#pragma once

#include <filesystem>
#include <optional>

#include "core/io/hdf5/array_spec.hpp"

namespace pinion::io {
class Hdf5Reader;
}

namespace pinion::io::writing {

/// An attribute that is neither one text nor numbers has no value here.
using StoredAttributes = std::vector<std::pair<std::string, std::optional<AttributeValue>>>;

StoredAttributes hdf5_attributes(const Hdf5Reader& file, const std::string& object);
/// Takes the folder of a group or an array of format 3. Any other path has no attributes.
StoredAttributes zarr_attributes_in(const std::filesystem::path& folder);

}  // namespace pinion::io::writing
