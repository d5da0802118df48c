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

# pinion_layer(NAME [SUBFOLDERS ...] [PUBLIC libraries] [PRIVATE libraries] [SYSTEM_INCLUDES folders])
#
# Defines the static library pinion_NAME from the current folder, with the public headers in its
# include/. The folder's own sources and those of each subfolder are one object library, so a unity
# build compiles only that much again after an edit.
function(pinion_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SUBFOLDERS;PUBLIC;PRIVATE;SYSTEM_INCLUDES")
  set(layer pinion_${name})
  add_library(${layer} STATIC)
  pinion_configure(${layer})
  target_link_libraries(${layer} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set(headers ${CMAKE_CURRENT_SOURCE_DIR}/include)
  if(EXISTS ${headers})
    target_include_directories(${layer} PUBLIC $<BUILD_INTERFACE:${headers}>)
  else()
    unset(headers)
  endif()

  foreach(folder . ${arg_SUBFOLDERS})
    cmake_path(SET pattern NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    if(NOT sources)
      continue()
    endif()
    string(REPLACE . root part ${layer}_${folder})
    add_library(${part} OBJECT ${sources})
    pinion_configure(${part})
    target_include_directories(${part} PRIVATE ${headers})
    target_include_directories(${part} SYSTEM PRIVATE ${arg_SYSTEM_INCLUDES})
    target_link_libraries(${part} PRIVATE ${arg_PUBLIC} ${arg_PRIVATE})
    target_sources(${layer} PRIVATE $<TARGET_OBJECTS:${part}>)
    set_property(TARGET ${layer} APPEND PROPERTY PINION_OBJECTS $<TARGET_OBJECTS:${part}>)
  endforeach()
endfunction()
