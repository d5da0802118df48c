pinion_layer(opencl
  SUBFOLDERS device generator queue routines executor
  PUBLIC pinion_allocation
  PRIVATE OpenCL::OpenCL ${XXHASH_LIBRARY} ${CLBLAST_LIBRARY} ${CMAKE_DL_LIBS}
  SYSTEM_INCLUDES ${OPENCL_CLHPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${VKFFT_INCLUDE_DIR}
                  ${CLBLAST_INCLUDE_DIR}
)
# VkFFT only writes source and sets arguments, and is slow to optimize. It casts 2^64 to an integer.
set_source_files_properties(routines/vkfft.cpp PROPERTIES
                            COMPILE_OPTIONS "-O0;-fno-sanitize=float-cast-overflow")
