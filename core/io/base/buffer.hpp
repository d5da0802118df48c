#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <string_view>

#include "core/io/base/input_checks.hpp"

namespace pinion::io {

/// Zeroed bytes that take memory only once they are written. A size that a damaged header claims
/// therefore costs nothing if the data turn out to be absent.
class Buffer {
 public:
  explicit Buffer(std::size_t size = 0) : size_(size) {
    check_memory_for(static_cast<double>(size));
    data_.reset(static_cast<char*>(std::calloc(size + 1, 1)));
    if (!data_) throw std::bad_alloc();
  }

  char* data() { return data_.get(); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data_.get(), size_}; }
  /// Drops the bytes from `size` on.
  void shrink_to(std::size_t size) { size_ = size < size_ ? size : size_; }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  std::unique_ptr<char, Free> data_;
  std::size_t size_;
};

}  // namespace pinion::io
