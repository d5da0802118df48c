pinion_layer(allocation
  SUBFOLDERS partition
  PUBLIC pinion_optimizer
  PRIVATE cereal::cereal Boost::headers
)
