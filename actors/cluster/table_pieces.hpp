#pragma once

#include <map>

#include "actors/base/protocol.hpp"
#include "actors/cluster/distribution.hpp"

namespace pinion::actors {

/// The pieces in which members receive their parts of large tables. A member asks for one at a
/// time, so that no process needs memory for a whole table.
class TablePieces {
 public:
  explicit TablePieces(std::shared_ptr<const Distribution> distribution);

  bool is_empty() const { return pieces_.empty(); }
  /// Returns the piece for the receive with this number. It may have to wait for a file.
  HaloMessages read(std::uint32_t number) const;

 private:
  struct Piece {
    std::uint32_t member;
    const optimizer::Task* upload;
    Region region;
  };

  std::shared_ptr<const Distribution> distribution_;
  std::map<std::uint32_t, Piece> pieces_;
};

}  // namespace pinion::actors
