# `cmake --install`, and a .deb from `cpack`.
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Pinion)

# All the layers as one shared library, so that its users need none of the libraries behind it.
set(layers pinion_core pinion_io pinion_optimizer pinion_allocation pinion_opencl pinion_actors
           pinion_runner)
list(TRANSFORM layers REPLACE ".+" "$<GENEX_EVAL:$<TARGET_PROPERTY:\\0,PINION_OBJECTS>>")
add_library(pinion_shared SHARED ${layers})
target_link_libraries(pinion_shared PRIVATE $<BUILD_INTERFACE:pinion_all> INTERFACE Threads::Threads)
target_compile_features(pinion_shared INTERFACE cxx_std_20)
set_target_properties(pinion_shared PROPERTIES OUTPUT_NAME pinion EXPORT_NAME pinion VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# The installed files find the libraries that are outside the system's folders, such as a CAF of one's own.
set_target_properties(pinion_shared pinion PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS pinion_shared EXPORT PinionTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS pinion)
foreach(folder core core/io opencl actors runner)
  install(DIRECTORY ${folder}/include/pinion TYPE INCLUDE)
endforeach()
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(EXPORT PinionTargets NAMESPACE Pinion:: DESTINATION ${config_folder})
write_basic_package_version_file(PinionConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/PinionConfig.cmake.in PinionConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/PinionConfig.cmake cmake/FindCaf.cmake
              ${PROJECT_BINARY_DIR}/PinionConfigVersion.cmake DESTINATION ${config_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME pinion)
set(CPACK_PACKAGE_CONTACT "The Pinion project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runtime for simulations on grids")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The pinion command, and the C++ library with its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, ffmpeg")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcaf-dev, openmpi-bin | mpich")
include(CPack)
