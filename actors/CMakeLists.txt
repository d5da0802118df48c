pinion_layer(actors
  SUBFOLDERS base device host transport cluster compile supervisor gradient
  PUBLIC pinion_opencl
  PRIVATE Pinion::caf pinion_caf_network cereal::cereal OpenSSL::SSL Threads::Threads
)
