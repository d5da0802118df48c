#include "core/io/base/input_checks.hpp"

#include <algorithm>

#include "core/support/host_memory.hpp"
#include "core/support/messages.hpp"

namespace pinion::io {

std::string choose_part(const std::string& wanted, const std::vector<std::string>& names,
                        const std::string& noun) {
  if (wanted.empty() && names.size() == 1) return names[0];
  if (wanted.empty()) {
    reject("it has {}; name one after a colon, as in FILE:{}{}", counted(std::ssize(names), noun),
           names.empty() ? "NAME" : names[0], suggestion("", names));
  }
  if (std::ranges::count(names, wanted) == 0)
    reject("it has no {} '{}'{}", noun, wanted, suggestion(wanted, names));
  return wanted;
}

void check_memory_for(double bytes) {
  const auto memory = static_cast<double>(physical_bytes());
  if (bytes > memory / 2) {
    reject("it holds {}, which is more than half of this machine's memory of {}",
           format_bytes(bytes), format_bytes(memory));
  }
}

}  // namespace pinion::io
