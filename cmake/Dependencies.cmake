# scripts/packages.txt lists the Debian packages that provide these.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(PNG REQUIRED)
find_package(cereal REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Boost REQUIRED COMPONENTS program_options)

# These come without CMake packages.
find_path(OPENCL_CLHPP_INCLUDE_DIR CL/opencl.hpp REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

if(PINION_CAF_SOURCE)
  include(${CMAKE_CURRENT_LIST_DIR}/CafFromSource.cmake)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/FindCaf.cmake)
  if(NOT TARGET Pinion::caf)
    message(FATAL_ERROR "Pinion needs CAF 0.17, which Debian has as libcaf-dev")
  endif()
endif()
