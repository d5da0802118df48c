# Gives Pinion::pinion and, where CAF is installed, Pinion::supervisor.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/PinionTargets.cmake)

include(${CMAKE_CURRENT_LIST_DIR}/FindCaf.cmake)
if(TARGET Pinion::caf AND NOT TARGET Pinion::supervisor)
  add_library(Pinion::supervisor INTERFACE IMPORTED)
  target_link_libraries(Pinion::supervisor INTERFACE Pinion::pinion Pinion::caf)
endif()
