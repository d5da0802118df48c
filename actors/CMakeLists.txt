pinion_layer(actors
  SUBFOLDERS base device host transport cluster compile supervisor gradient
  PUBLIC pinion_opencl
  PRIVATE Pinion::caf cereal::cereal OpenSSL::SSL Threads::Threads ${CMAKE_DL_LIBS}
)
