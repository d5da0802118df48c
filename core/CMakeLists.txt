pinion_layer(core
  SUBFOLDERS support fields ir interpreter circuit operators numpy language transforms adjoint
  PRIVATE spdlog::spdlog Threads::Threads
  SYSTEM_INCLUDES ${RANDOM123_INCLUDE_DIR} ${KISSFFT_INCLUDE_DIR}
)
# Each module of the solver library becomes a raw string.
file(GLOB solvers CONFIGURE_DEPENDS language/solvers/*.pin)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${solvers})
foreach(solver ${solvers})
  file(READ ${solver} text)
  cmake_path(GET solver STEM name)
  string(APPEND solver_entries "  if (name == \"${name}\") return R\"solver(${text})solver\";\n")
endforeach()
configure_file(language/solver_library.cpp.in solver_library.cpp @ONLY)
target_sources(pinion_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/solver_library.cpp)
target_compile_definitions(pinion_core_root PRIVATE PINION_VERSION="${PROJECT_VERSION}")

add_subdirectory(io)
