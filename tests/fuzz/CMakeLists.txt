foreach(target model npy table device_config)
  add_executable(fuzz-${target} parsers.cpp ${PROJECT_SOURCE_DIR}/opencl/config_tree.cpp
                 ${PROJECT_SOURCE_DIR}/opencl/device_config.cpp)
  target_include_directories(fuzz-${target} PRIVATE ${PROJECT_SOURCE_DIR}/opencl/include)
  pinion_configure(fuzz-${target})
  target_compile_definitions(fuzz-${target} PRIVATE TARGET=${target})
  target_link_libraries(fuzz-${target} PRIVATE pinion_io -fsanitize=fuzzer)
endforeach()
