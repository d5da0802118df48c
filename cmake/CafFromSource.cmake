# Builds CAF with the project's own flags. ThreadSanitizer cannot see the synchronisation inside an
# uninstrumented CAF, and reports races that are none.
set(caf_core ${PINION_CAF_SOURCE}/libcaf_core)
pinion_read_caf_version(${caf_core} caf_version)
if(NOT caf_version MATCHES "^0\\.17\\.")
  message(FATAL_ERROR "PINION_CAF_SOURCE must be the source folder of CAF 0.17, but is '${PINION_CAF_SOURCE}'. "
                      "Install CAF 1.1 instead, and give its prefix as CAF_ROOT.")
endif()
set(PINION_CAF_RELEASE 0.17)
set(CAF_LOG_LEVEL QUIET)
configure_file(${PINION_CAF_SOURCE}/cmake/build_config.hpp.in caf/caf/detail/build_config.hpp @ONLY)
file(GLOB_RECURSE caf_sources ${caf_core}/src/*.cpp)
add_library(pinion_caf STATIC ${caf_sources})
target_include_directories(pinion_caf SYSTEM PUBLIC ${caf_core} ${PROJECT_BINARY_DIR}/caf)
target_compile_options(pinion_caf PRIVATE -w)
set_target_properties(pinion_caf PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(Pinion::caf ALIAS pinion_caf)
