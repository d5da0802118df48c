pinion_library(pinion_io files.cpp frames.cpp input_stream.cpp npy.cpp png.cpp)
target_link_libraries(pinion_io PUBLIC pinion_core PRIVATE PNG::PNG)
