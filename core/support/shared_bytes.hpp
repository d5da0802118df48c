#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace pinion {

/// Bytes that pass between threads or devices without a copy. They live while any copy of this
/// does.
struct SharedBytes {
  std::shared_ptr<std::byte> data{};
  std::size_t size = 0;

  /// Takes over a string or a vector.
  template <class Container>
  static SharedBytes of(Container container) {
    const auto owner = std::make_shared<Container>(std::move(container));
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(*owner));
    return {{owner, bytes.data()}, bytes.size()};
  }
};

}  // namespace pinion
