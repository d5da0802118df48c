// How much memory the host has for this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pinion {

std::int64_t physical_bytes();

/// Returns how much more than `reserve` this process may still allocate, if `ulimit -v` or
/// `ulimit -d` limits that.
std::optional<std::int64_t> allocatable_bytes(std::int64_t reserve);

/// Under such a limit, makes all threads allocate from one heap, because the C library takes 64 MiB
/// of address space for each further one. Call it before any thread starts.
void share_heap_if_limited();

/// Returns a clause that names such a limit, for a message about too little memory. It is empty if
/// there is no limit.
std::string describe_memory_limit();

}  // namespace pinion
