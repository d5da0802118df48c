pinion_library(pinion_core
  array.cpp
  border.cpp
  circuit.cpp
  config.cpp
  field_type.cpp
  host.cpp
  interpreter/evaluate.cpp
  ir/call.cpp
  ir/graph.cpp
  ir/index.cpp
  ir/op.cpp
  ir/print.cpp
  ir/rewrite.cpp
  language/build_model.cpp
  language/builtins.cpp
  language/evaluator.cpp
  language/expression_parser.cpp
  language/lexer.cpp
  language/operations.cpp
  language/parser.cpp
  language/scope.cpp
  language/source.cpp
  operators/building.cpp
  operators/color.cpp
  operators/complex.cpp
  operators/filters.cpp
  operators/indexing.cpp
  operators/pointwise.cpp
  operators/reductions.cpp
  operators/registry.cpp
  operators/sources.cpp
  operators/tensors.cpp
  planes.cpp
  requirements.cpp
  support/files.cpp
  support/log.cpp
  support/messages.cpp
  value.cpp
  version.cpp
  view.cpp
)
target_include_directories(pinion_core SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(pinion_core PRIVATE spdlog::spdlog Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS PINION_VERSION="${PROJECT_VERSION}")

add_subdirectory(io)
