# What every target of the project shares.
function(pinion_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PINION_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 32)
  # Private headers are included by their path from the root.
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # The interpreter must round after every operation, as the kernels do.
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=off
                         $<$<BOOL:${PINION_WERROR}>:-Werror>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# One layer: a static library, with the public headers in its folder's include/.
function(pinion_library target)
  add_library(${target} STATIC ${ARGN})
  pinion_configure(${target})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
endfunction()
