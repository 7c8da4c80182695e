# The back end's kernels as C++ for this machine, under the name of the real library.
enable_language(CXX)
list(FILTER cuda_sources EXCLUDE REGEX /platform/)
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
option(CTCKIT_FIND_RACES "Check each access of a kernel on fibres, with gcc" OFF)
if(CTCKIT_FIND_RACES)
  # For compiling alone: races.cpp takes the place of the sanitizer's library.
  set(report_accesses -g1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0)
  set_source_files_properties(${cuda_sources} PROPERTIES COMPILE_OPTIONS "${report_accesses}")
endif()
add_library(ctckit_cuda SHARED ${cuda_sources}
  ${CMAKE_CURRENT_LIST_DIR}/fibres.cpp ${CMAKE_CURRENT_LIST_DIR}/races.cpp
  ${CMAKE_CURRENT_LIST_DIR}/runtime.cpp)
set_target_properties(ctckit_cuda PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
target_include_directories(ctckit_cuda PRIVATE cuda tests/cuda)
target_link_libraries(ctckit_cuda PRIVATE ctckit_flags)
target_compile_options(ctckit_cuda PRIVATE -fno-strict-aliasing -mtls-dialect=gnu2)
