pinion_layer(optimizer
  SUBFOLDERS kernel tiling passes schedule
  PUBLIC pinion_core
  PRIVATE Boost::headers
)
