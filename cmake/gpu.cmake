# Sets TARE_OPENCL and TARE_CUDA, which need only headers. Either may be turned off.
find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h)
cmake_dependent_option(TARE_OPENCL "Build the GPU tracer for OpenCL" ON OPENCL_INCLUDE_DIR OFF)

find_program(NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
get_filename_component(nvcc_dir "${NVCC}" DIRECTORY)
# conda's build confines searches to its own folders. The toolkit lies outside, and is not linked.
set(toolkit CMAKE_FIND_ROOT_PATH_BOTH HINTS ENV CUDA_HOME ${nvcc_dir}/.. /usr/local/cuda)
find_path(CUDA_INCLUDE_DIR cuda.h ${toolkit} PATH_SUFFIXES include)
find_path(CUPTI_INCLUDE_DIR cupti_activity.h ${toolkit} PATH_SUFFIXES include extras/CUPTI/include)
find_file(CUPTI_LIBRARY libcupti.so.13 ${toolkit} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)
cmake_dependent_option(TARE_CUDA "Build the GPU tracer for CUDA 13" ON
                       "CUDA_INCLUDE_DIR;CUPTI_INCLUDE_DIR;CUPTI_LIBRARY" OFF)

add_compile_definitions(TARE_OPENCL=$<BOOL:${TARE_OPENCL}> TARE_CUDA=$<BOOL:${TARE_CUDA}>
                        TARE_GPU_TRACER_NAME="libtare-gpu.so")
