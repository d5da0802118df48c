cmake_minimum_required(VERSION 3.21)
project(Pinion VERSION 0.1.0 LANGUAGES CXX)

option(PINION_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PINION_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(optimizer)
add_subdirectory(allocation)
add_subdirectory(opencl)
add_subdirectory(actors)

add_library(pinion_all INTERFACE)
target_link_libraries(pinion_all INTERFACE pinion_actors pinion_io)
add_library(Pinion::pinion ALIAS pinion_all)

add_subdirectory(apps)

if(PINION_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
