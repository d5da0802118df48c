# Defines Pinion::caf, if CAF is installed. Debian's build has no CMake package.
find_path(CAF_INCLUDE_DIR caf/actor_system.hpp)
find_library(CAF_CORE_LIBRARY caf_core)
if(CAF_INCLUDE_DIR AND CAF_CORE_LIBRARY AND NOT TARGET Pinion::caf)
  add_library(Pinion::caf UNKNOWN IMPORTED GLOBAL)
  set_target_properties(Pinion::caf PROPERTIES IMPORTED_LOCATION ${CAF_CORE_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${CAF_INCLUDE_DIR})
endif()
