pinion_layer(core
  SUBFOLDERS support fields ir interpreter circuit operators language
  PRIVATE spdlog::spdlog Threads::Threads
  SYSTEM_INCLUDES ${RANDOM123_INCLUDE_DIR} ${KISSFFT_INCLUDE_DIR}
)
target_compile_definitions(pinion_core_root PRIVATE PINION_VERSION="${PROJECT_VERSION}")

add_subdirectory(io)
