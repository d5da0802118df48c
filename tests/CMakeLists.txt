find_package(doctest REQUIRED)

add_executable(pinion-tests
  opencl/random_circuits_test.cpp
  support/helpers.cpp
  support/main.cpp
  support/random_circuit.cpp
)
pinion_configure(pinion-tests)
target_compile_options(pinion-tests PRIVATE -O1)
target_compile_definitions(pinion-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(pinion-tests PRIVATE Pinion::pinion doctest::doctest)
