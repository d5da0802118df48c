pinion_library(pinion_opencl
  api.cpp
  batch.cpp
  buffers.cpp
  cache.cpp
  channels.cpp
  config_tree.cpp
  device.cpp
  device_choice.cpp
  device_config.cpp
  device_manager.cpp
  event_timer.cpp
  event_watcher.cpp
  executor.cpp
  extensions.cpp
  gatherer.cpp
  generator/channel_writer.cpp
  generator/code.cpp
  generator/cpu_writer.cpp
  generator/dialect.cpp
  generator/expressions.cpp
  generator/generator.cpp
  generator/gpu_writer.cpp
  generator/kernel_writer.cpp
  generator/site.cpp
  halo_queue.cpp
  kernel_set.cpp
  launcher.cpp
  program.cpp
  queues.cpp
  routines/cpu_fourier.cpp
  routines/fourier.cpp
  routines/frame_sum.cpp
  routines/matrix_product.cpp
  routines/routine.cpp
  routines/sorting.cpp
  routines/user_kernel.cpp
  routines/vkfft.cpp
  signal_keeper.cpp
  transfers.cpp
)
target_include_directories(pinion_opencl SYSTEM PRIVATE ${OPENCL_CLHPP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR}
                           ${VKFFT_INCLUDE_DIR} ${CLBLAST_INCLUDE_DIR})
target_link_libraries(pinion_opencl PUBLIC pinion_allocation PRIVATE OpenCL::OpenCL ${XXHASH_LIBRARY}
                      ${CLBLAST_LIBRARY} ${CMAKE_DL_LIBS})
# VkFFT only writes source and sets arguments, and is slow to optimize. It casts 2^64 to an integer.
set_source_files_properties(routines/vkfft.cpp PROPERTIES
                            COMPILE_OPTIONS "-O0;-fno-sanitize=float-cast-overflow")
