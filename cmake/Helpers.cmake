# Two small programs that run outside weft's process. weft holds both, so that one file is all there is to install.
find_path(OPENCL_HEADERS CL/cl_layer.h REQUIRED)
set(helper_folder "${PROJECT_BINARY_DIR}/helpers")

# As for a layer: they see only their own folder, and bench sees what the launcher is told.
set(helper_includes "${PROJECT_BINARY_DIR}/layers/helpers")
file(MAKE_DIRECTORY "${helper_includes}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/helpers" "${helper_includes}/helpers" SYMBOLIC)
target_include_directories(weft_bench PUBLIC "${helper_includes}")

add_executable(launcher src/helpers/launcher.c)
add_library(opencl_layer MODULE src/helpers/opencl_layer.c)
foreach(helper launcher opencl_layer)
  target_include_directories(${helper} PRIVATE include "${helper_includes}")
  target_compile_options(${helper} PRIVATE -fno-sanitize=all)
  target_link_options(${helper} PRIVATE -fno-sanitize=all -s -Wl,-z,now)
  target_link_libraries(${helper} PRIVATE Threads::Threads)
  set_target_properties(${helper} PROPERTIES
    PREFIX "" RUNTIME_OUTPUT_DIRECTORY "${helper_folder}" LIBRARY_OUTPUT_DIRECTORY "${helper_folder}")
endforeach()

set_source_files_properties(src/record/helpers.c PROPERTIES
  OBJECT_DEPENDS "${helper_folder}/launcher;${helper_folder}/opencl_layer.so"
  COMPILE_OPTIONS "--embed-dir=${helper_folder}")
add_dependencies(weft_record launcher opencl_layer)
