pinion_library(pinion_io
  cells.cpp
  checkpoint.cpp
  child_process.cpp
  files.cpp
  frames.cpp
  hdf5.cpp
  image.cpp
  input_stream.cpp
  journal.cpp
  jpeg.cpp
  loading.cpp
  npy.cpp
  npz.cpp
  png.cpp
  saver.cpp
  source.cpp
  table.cpp
  text_output.cpp
  video.cpp
  vtk.cpp
)
target_include_directories(pinion_io SYSTEM PRIVATE ${HDF5_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})
target_link_libraries(pinion_io PUBLIC pinion_core
                      PRIVATE Boost::headers JPEG::JPEG PNG::PNG ZLIB::ZLIB ${HDF5_LIBRARY} ${ZIP_LIBRARY})
