# Without the rest of its layer, which takes long to build.
add_library(fuzzed_config STATIC ${PROJECT_SOURCE_DIR}/opencl/device/config_tree.cpp
            ${PROJECT_SOURCE_DIR}/opencl/device/device_config.cpp)
pinion_configure(fuzzed_config)
target_include_directories(fuzzed_config PUBLIC ${PROJECT_SOURCE_DIR}/opencl/include)
target_link_libraries(fuzzed_config PUBLIC pinion_core)

foreach(target model npy table selection headers device_config)
  add_executable(fuzz-${target} parsers.cpp)
  pinion_configure(fuzz-${target})
  target_compile_definitions(fuzz-${target} PRIVATE TARGET=${target})
  target_link_libraries(fuzz-${target} PRIVATE fuzzed_config pinion_io -fsanitize=fuzzer)
endforeach()
