cmake_minimum_required(VERSION 3.21)

file(STRINGS include/ctckit.h version REGEX "define CTCK_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(ctckit VERSION ${version} LANGUAGES C)

option(CTCKIT_TESTS "Build the C tests and examples" OFF)
option(CTCKIT_PYTHON "Build the Python extension, as pip does" OFF)
option(CTCKIT_EMULATE_AVX512 "For tests: run the AVX-512 kernels on AVX2, through SIMDe" OFF)
option(CTCKIT_INSTALL "Install the header and the libraries" ${PROJECT_IS_TOP_LEVEL})
set(default_cuda OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(default_cuda AUTO)
endif()
set(CTCKIT_CUDA ${default_cuda} CACHE STRING
  "Build the CUDA back end: ON, OFF, AUTO if there is nvcc, or for tests HOST")

# Without optimisation the kernels are twenty times slower. A parent project's build type is not ours
# to set, so there the flags apply to this folder alone, and the parent's own come after them.
get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(NOT CMAKE_BUILD_TYPE AND NOT multi_config)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  else()
    string(PREPEND CMAKE_C_FLAGS "${CMAKE_C_FLAGS_RELEASE} ")
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Microsoft's compiler lacks the vectors of GNU C. With gcc for Windows, exp runs on the x87 unit,
# and its last bit depends on the thread.
if(MSVC OR (WIN32 AND NOT CMAKE_C_COMPILER_ID STREQUAL Clang))
  message(FATAL_ERROR "For Windows, ctckit is built with clang for MinGW: run `pip install ziglang`, "
    "and configure a new folder with `-G Ninja --toolchain cmake/zig.cmake`.")
elseif(WIN32)
  set(other_system posix)
else()
  set(other_system windows)
  find_package(Threads REQUIRED)
  set(system_libraries m Threads::Threads ${CMAKE_DL_LIBS})
endif()

# What every source file of the project is compiled with. Results must not depend on what a compiler
# chooses to fuse. Vectors wider than the baseline's never cross a call, so psabi has no case here.
add_library(ctckit_flags INTERFACE)
target_include_directories(ctckit_flags INTERFACE include src)
target_compile_definitions(ctckit_flags INTERFACE _GNU_SOURCE)
target_compile_options(ctckit_flags INTERFACE
  -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-psabi)
if(CTCKIT_EMULATE_AVX512)
  target_compile_definitions(ctckit_flags INTERFACE EMULATE_AVX512)
endif()

include(cmake/kernels.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM sources ${kernel_sources} ${sources_for_64})
list(FILTER sources EXCLUDE REGEX "/src/os/${other_system}/[^/]*$")
add_library(ctckit_objects OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ctckit_objects PRIVATE ctckit_flags)

function(add_ctckit_library name kind)
  add_library(${name} ${kind} $<TARGET_OBJECTS:ctckit_objects> ${kernel_objects})
  add_library(ctckit::${name} ALIAS ${name})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ctckit)
  target_include_directories(${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(${name} PRIVATE ${system_libraries})
endfunction()

add_ctckit_library(ctckit_static STATIC)
include(cmake/cuda.cmake)

# A parent project may be a Python package too.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(cmake/python.cmake)
else()
  if(CTCKIT_PYTHON)
    include(cmake/python.cmake)
  endif()
  add_ctckit_library(ctckit SHARED)
  set_target_properties(ctckit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    # The pool's threads sleep inside the library, so dlclose must leave it mapped.
    target_link_options(ctckit PRIVATE -Wl,-z,nodelete)
  elseif(WIN32)
    # The static library shares these objects, and `dllexport` would make its users export them too.
    file(STRINGS include/ctckit.h declarations REGEX "^CTCK_API ")
    string(REGEX MATCHALL "ctck_[a-z0-9_]+\\(" exports "${declarations}")
    string(REGEX REPLACE "\\(;?" "\n" exports "${exports}")
    file(CONFIGURE OUTPUT ctckit.def CONTENT "EXPORTS\n${exports}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/ctckit.h)
    target_sources(ctckit PRIVATE ${PROJECT_BINARY_DIR}/ctckit.def)
  endif()
  if(CTCKIT_INSTALL)
    include(cmake/install.cmake)
  elseif(NOT PROJECT_IS_TOP_LEVEL)
    # The parent builds the one that it links.
    set_target_properties(ctckit ctckit_static PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()

if(CTCKIT_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  if(CTCKIT_CUDA)
    add_subdirectory(tests/cuda)
  endif()
endif()
