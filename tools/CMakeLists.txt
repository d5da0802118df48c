# Programs for Pinion's developers. Unlike those in apps/, they may include private headers.
foreach(tool sweep fit)
  add_executable(pinion-${tool} ${tool}.cpp)
  pinion_configure(pinion-${tool})
  target_link_libraries(pinion-${tool} PRIVATE Pinion::pinion OpenCL::OpenCL)
endforeach()
