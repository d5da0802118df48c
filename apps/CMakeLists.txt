add_subdirectory(serve)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(pinion ${sources})
pinion_configure(pinion)
target_link_libraries(pinion PRIVATE pinion_serve Boost::program_options nlohmann_json::nlohmann_json)

foreach(tool loops service time)
  add_executable(pinion-${tool} bench/${tool}.cpp)
  pinion_configure(pinion-${tool})
  target_link_libraries(pinion-${tool} PRIVATE Pinion::pinion)
endforeach()
