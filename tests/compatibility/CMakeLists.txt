# Written against release 0.1.0. It must not be edited to suit a later one.
cmake_minimum_required(VERSION 3.21)
project(PinionCompatibility LANGUAGES CXX)

find_package(Pinion REQUIRED)

add_executable(program program.cpp)
target_link_libraries(program PRIVATE Pinion::pinion)

add_executable(service service.cpp)
target_link_libraries(service PRIVATE Pinion::supervisor)

enable_testing()
set(scratch ${CMAKE_CURRENT_BINARY_DIR}/scratch)
file(MAKE_DIRECTORY ${scratch})
add_test(NAME program COMMAND program ${CMAKE_CURRENT_SOURCE_DIR} WORKING_DIRECTORY ${scratch})
add_test(NAME service COMMAND service WORKING_DIRECTORY ${scratch})
