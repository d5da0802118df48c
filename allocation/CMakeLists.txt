pinion_library(pinion_allocation
  allocate.cpp
  describe.cpp
  draw.cpp
  latches.cpp
  legacy_sharing.cpp
  partition/branches.cpp
  partition/costs.cpp
  partition/exchanges.cpp
  partition/footprint.cpp
  partition/layout.cpp
  partition/partition.cpp
  partition/shares.cpp
  partition/slabs.cpp
  plan.cpp
  serialise.cpp
)
target_link_libraries(pinion_allocation PUBLIC pinion_optimizer PRIVATE cereal::cereal Boost::headers)
