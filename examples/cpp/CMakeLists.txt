# A project of its own, on an installed Pinion. With -DPINION_GIT=URL it fetches and builds one.
cmake_minimum_required(VERSION 3.21)
project(PinionExamples LANGUAGES CXX)

if(PINION_GIT)
  include(FetchContent)
  FetchContent_Declare(Pinion GIT_REPOSITORY ${PINION_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Pinion)
else()
  find_package(Pinion REQUIRED COMPONENTS supervisor)
endif()

add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE Pinion::pinion)

add_executable(thermostat thermostat.cpp)
target_link_libraries(thermostat PRIVATE Pinion::pinion)

add_executable(cooling cooling.cpp)
target_link_libraries(cooling PRIVATE Pinion::pinion)

add_executable(service service.cpp)
target_link_libraries(service PRIVATE Pinion::supervisor)
