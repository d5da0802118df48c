# Programs for Pinion's developers. Unlike those in apps/, they may include private headers.
add_executable(pinion-sweep sweep.cpp)
pinion_configure(pinion-sweep)
target_link_libraries(pinion-sweep PRIVATE Pinion::pinion)
