// Files of little-endian numbers without a header, whose shape comes from the field they are for.
#pragma once

#include <filesystem>
#include <memory>

#include "core/io/variables/variable.hpp"

namespace pinion::io {

bool has_raw_extension(const std::filesystem::path& path);

/// Whether a part names a type of number, such as "f64" or "u16".
bool is_raw_type(const std::string& part);

/// Whether the start of a file is text with numbers in it. Raw numbers may lack zero bytes too, and
/// may all be printable, as 0.7 is in float32.
bool looks_like_a_table(std::string_view head);

/// Opens the numbers: flat without a field, and otherwise as the field's array or, `as_frames`, as
/// any number of them. `type_name` may be empty, for float32.
std::unique_ptr<Variable> open_raw(const std::filesystem::path& path, const std::string& type_name,
                                   const FieldType* field, bool as_frames);

}  // namespace pinion::io
