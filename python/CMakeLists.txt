# The module pinion._native. In nanobind's split mode, one build serves Python 3.10 and later.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
pinion_configure(_native)
target_link_libraries(_native PRIVATE pinion_serve)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)

add_custom_target(pinion_python DEPENDS _native pinion)
if(SKBUILD)
  install(TARGETS _native DESTINATION pinion COMPONENT python)
  install(TARGETS pinion DESTINATION pinion/bin COMPONENT python)
  return()
endif()

# The package as links, so that with PYTHONPATH=BUILD_FOLDER/python an edit to it needs no build.
set(package ${PROJECT_BINARY_DIR}/python/pinion)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS pinion/*)
list(FILTER entries EXCLUDE REGEX "(__pycache__|\\.so)$")
get_target_property(suffix _native SUFFIX)
foreach(entry ${entries} ${PROJECT_BINARY_DIR}/python/_native${suffix} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${package}/${name} SYMBOLIC)
endforeach()
