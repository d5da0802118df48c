find_package(doctest REQUIRED)

set(layers core optimizer allocation opencl actors runner)
add_executable(pinion-tests)
pinion_configure(pinion-tests)
target_link_libraries(pinion-tests PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
foreach(folder support ${layers})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(tests_${folder} OBJECT ${sources})
  pinion_configure(tests_${folder})
  target_compile_options(tests_${folder} PRIVATE -O0)
  target_compile_definitions(tests_${folder} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_link_libraries(tests_${folder} PUBLIC Pinion::supervisor doctest::doctest)
  target_link_libraries(pinion-tests PRIVATE tests_${folder})
endforeach()
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(job-service ${PROJECT_SOURCE_DIR}/examples/cpp/service.cpp)
pinion_configure(job-service)
target_compile_options(job-service PRIVATE -O0)
target_link_libraries(job-service PRIVATE Pinion::supervisor)

# Only the preset `fuzz` builds this. It is named here so that the linters see it.
add_library(fuzzed-parsers OBJECT EXCLUDE_FROM_ALL fuzz/parsers.cpp)
pinion_configure(fuzzed-parsers)
target_compile_definitions(fuzzed-parsers PRIVATE TARGET=model)
target_link_libraries(fuzzed-parsers PRIVATE Pinion::pinion)

# Tests run from the root, and keep their compiled programs out of the user's cache.
set(PINION_TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH "For the tests' compiled programs")
function(pinion_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT
    "XDG_CACHE_HOME=${PINION_TEST_CACHE}/${name};TEST_PINION=$<TARGET_FILE:pinion>;PINION_VERIFY_PASSES=true")
  # PoCL compiles each kernel for any group size, for the cache, and again for the size in use. Only
  # the tests of generated code pay for both.
  if(NOT name MATCHES "^(kernels|opencl)$")
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
  endif()
endfunction()

foreach(suite kernels alone long device_groups)
  pinion_test(${suite} pinion-tests --test-suite=${suite})
endforeach()
set_property(TEST device_groups APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread pthread")
foreach(folder ${layers})
  pinion_test(${folder} pinion-tests --test-suite-exclude=kernels,alone,long,device_groups --source-file=*/tests/${folder}/*)
endforeach()

find_program(OCLGRIND oclgrind)
if(OCLGRIND)
  # Oclgrind 21.10 gets some optimized vector code wrong, so the comparisons with the interpreter are
  # built without optimization, which is several times as slow.
  set(oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/opencl/oclgrind.sh)
  set(compared "*agree with the interpreter*")
  pinion_test(kernels-under-oclgrind ${oclgrind}
              $<TARGET_FILE:pinion-tests> --test-suite=kernels "--test-case-exclude=${compared}")
  pinion_test(results-under-oclgrind ${oclgrind} --build-options -cl-opt-disable
              $<TARGET_FILE:pinion-tests> --test-suite=kernels "--test-case=${compared}")
  set_tests_properties(kernels-under-oclgrind results-under-oclgrind PROPERTIES COST 100)
  # These three have each number of axes, and both schedules.
  set_property(TEST kernels-under-oclgrind results-under-oclgrind APPEND PROPERTY ENVIRONMENT TEST_SEEDS=3:5)
else()
  message(WARNING "There is no oclgrind, so kernels will not be checked for races")
endif()

# The system's own Python is the one that has its NumPy, SciPy and Pillow packages.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(subject blow_ups checkpoints command devices earlier_results examples extremes files frames
                ensembles gradient_kinks gradient_rows gradient_rules gradients job_service
                known_answers large_grids launches limits loops methods model_limits movies mpi mpi_memory numpy
                operators outputs scaling sensors serve solvers storage tables user_kernels variables viewer)
  pinion_test(apps-${subject} ${TEST_PYTHON} -B -m unittest discover -s tests/apps -p test_${subject}.py)
endforeach()
set_property(TEST apps-job_service APPEND PROPERTY ENVIRONMENT TEST_JOB_SERVICE=$<TARGET_FILE:job-service>
             TEST_CAF_RELEASE=${PINION_CAF_RELEASE})
# The long ones start first, so that no core waits for them at the end.
set_tests_properties(kernels opencl actors apps-examples apps-operators PROPERTIES COST 100)

if(PINION_BUILD_PYTHON)
  # The tests of file formats run the command, and check it with libraries that this Python has.
  file(GLOB format_tests CONFIGURE_DEPENDS formats/test_*.py)
  foreach(file ${format_tests})
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE ^test_ formats- name ${stem})
    pinion_test(${name} ${Python_EXECUTABLE} -B -m unittest discover -s tests/formats -p ${stem}.py)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/apps)
  endforeach()

  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(file ${python_tests})
    cmake_path(GET file STEM stem)
    string(REGEX REPLACE ^test_ python- name ${stem})
    pinion_test(${name} ${Python_EXECUTABLE} -B -m unittest discover -s tests/python -p ${stem}.py)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
    # With this build's flags, ccache already has every object of the wheel.
    if(name STREQUAL python-wheel)
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT CMAKE_ARGS=-DPINION_WERROR=${PINION_WERROR}
                   "TEST_CACHE_HOME=$ENV{XDG_CACHE_HOME}")
    endif()
  endforeach()
endif()

pinion_test(compatibility ${TEST_PYTHON} -B -m unittest discover -s tests/compatibility)

foreach(subject cmake docs layout)
  pinion_test(${subject} ${TEST_PYTHON} -B -m unittest discover -s tests/project -p test_${subject}.py)
endforeach()

if(TARGET pinion_shared)
  pinion_test(package ${CMAKE_CURRENT_SOURCE_DIR}/package.sh ${PROJECT_BINARY_DIR}
              ${PINION_CAF_RELEASE} ${CAF_INCLUDE_DIR}/..)
endif()
