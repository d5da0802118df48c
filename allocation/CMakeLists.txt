pinion_library(pinion_allocation
  allocate.cpp
  describe.cpp
  draw.cpp
  latches.cpp
  legacy_sharing.cpp
  plan.cpp
  serialise.cpp
)
target_link_libraries(pinion_allocation PUBLIC pinion_optimizer PRIVATE cereal::cereal Boost::headers)
