// The words for the parts of a storage format, which the model language shares with `--storage`.
#pragma once

#include <pinion/storage.hpp>

namespace pinion {

StorageFormat::Kind parse_storage_kind(std::string_view word);
StorageFormat::Rounding parse_rounding(std::string_view word);

}  // namespace pinion
