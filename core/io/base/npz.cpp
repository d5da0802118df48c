#include "core/io/base/npz.hpp"

#include <zip.h>

#include <memory>

#include "core/io/base/input_checks.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

Archive open_archive(std::string_view bytes) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (archive) return archive;
  zip_source_free(source);
  reject("it is a damaged or incomplete zip archive");
}

std::vector<std::string> array_names(zip_t* archive) {
  std::vector<std::string> names;
  for (zip_int64_t k = 0; k < zip_get_num_entries(archive, 0); ++k) {
    const char* given = zip_get_name(archive, k, 0);
    const std::string name = given != nullptr ? given : "";
    if (name.ends_with(".npy")) names.push_back(name.substr(0, name.size() - 4));
  }
  return names;
}

}  // namespace

bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

std::string extract_npy(std::string_view archive, const std::string& name) {
  const Archive opened = open_archive(archive);
  const std::vector<std::string> names = array_names(opened.get());
  if (names.empty()) reject("it is a zip archive without arrays; save a workbook's sheet as CSV");
  const std::string entry = choose_part(name, names, "array") + ".npy";

  zip_stat_t facts{};
  zip_stat(opened.get(), entry.c_str(), 0, &facts);
  check_memory_for(static_cast<double>(facts.size));
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen(opened.get(), entry.c_str(), 0), zip_fclose);
  if (!file) reject("{} cannot be unpacked ({})", entry, zip_strerror(opened.get()));

  // The buffer grows as data arrives, whatever size the archive claims. The read that finds the end
  // tests the checksum.
  constexpr std::size_t chunk = 1 << 20;
  std::string bytes;
  for (zip_int64_t count = 1; count > 0 && bytes.size() <= facts.size;) {
    bytes.resize(bytes.size() + chunk);
    count = zip_fread(file.get(), &bytes[bytes.size() - chunk], chunk);
    if (count < 0) reject("{} is damaged ({})", entry, zip_file_strerror(file.get()));
    bytes.resize(bytes.size() - chunk + count);
  }
  return bytes;
}

}  // namespace pinion::io
