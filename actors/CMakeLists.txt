pinion_library(pinion_actors
  compile.cpp
  coordinator.cpp
  device_actor.cpp
  host_executor.cpp
  request_check.cpp
  runtime.cpp
  simulation.cpp
  supervisor.cpp
  tuner.cpp
)
target_include_directories(pinion_actors SYSTEM PRIVATE ${CAF_INCLUDE_DIR})
target_link_libraries(pinion_actors PUBLIC pinion_opencl PRIVATE ${CAF_CORE_LIBRARY} Threads::Threads)
