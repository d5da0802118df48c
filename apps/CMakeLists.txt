add_subdirectory(serve)

add_executable(pinion
  cli/checkpoint_timer.cpp
  cli/checkpoints.cpp
  cli/command_line.cpp
  cli/commands.cpp
  cli/course.cpp
  cli/feeds.cpp
  cli/finite_check.cpp
  cli/inspect.cpp
  cli/interruption.cpp
  cli/main.cpp
  cli/output_specs.cpp
  cli/outputs.cpp
  cli/printer.cpp
  cli/progress.cpp
  cli/recorder.cpp
  cli/recovery.cpp
  cli/report.cpp
  cli/run.cpp
  cli/serve.cpp
  cli/worker.cpp
)
pinion_configure(pinion)
target_link_libraries(pinion PRIVATE pinion_serve Boost::program_options nlohmann_json::nlohmann_json)

foreach(tool loops service sweep time)
  add_executable(pinion-${tool} bench/${tool}.cpp)
  pinion_configure(pinion-${tool})
  target_link_libraries(pinion-${tool} PRIVATE Pinion::pinion)
endforeach()
