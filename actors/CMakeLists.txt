pinion_layer(actors
  SUBFOLDERS base device host transport cluster compile supervisor gradient embedding
  PUBLIC pinion_opencl
  PRIVATE Pinion::caf cereal::cereal OpenSSL::SSL Threads::Threads ${CMAKE_DL_LIBS}
)
target_compile_definitions(pinion_actors_cluster PRIVATE PINION_CAF_RELEASE="${PINION_CAF_RELEASE}")
