# Builds with the clang in PyPI's `ziglang`, which brings each system's headers and libraries.
# ZIG_TARGET is such as x86_64-windows-gnu, aarch64-macos or x86_64-linux-musl. On Windows it may be
# left out.
if(NOT ZIG_TARGET AND CMAKE_HOST_WIN32)
  set(ZIG_TARGET x86_64-windows-gnu)
endif()
if(NOT ZIG_TARGET MATCHES "^([a-z0-9_]+)-(windows|macos|linux)")
  message(FATAL_ERROR "ZIG_TARGET is \"${ZIG_TARGET}\": set it to a target such as aarch64-macos")
endif()
if(CMAKE_MATCH_2 STREQUAL macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  # CMake insists on this tool, but needs it only to install a library with a search path.
  set(CMAKE_INSTALL_NAME_TOOL install_name_tool CACHE FILEPATH "")
elseif(CMAKE_MATCH_2 STREQUAL linux)
  set(CMAKE_SYSTEM_NAME Linux)
elseif(NOT CMAKE_HOST_WIN32)
  set(CMAKE_SYSTEM_NAME Windows)
endif()
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_MATCH_1})

if(NOT ZIG)
  find_program(ZIG_PYTHON NAMES ${Python_EXECUTABLE} python python3 REQUIRED)
  execute_process(COMMAND ${ZIG_PYTHON} -c "import ziglang; print(ziglang.__path__[0], end='')"
    OUTPUT_VARIABLE zig_folder)
  find_program(ZIG zig HINTS "${zig_folder}" REQUIRED)
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)

set(CMAKE_C_COMPILER ${ZIG} cc -target ${ZIG_TARGET})
# Unasked, it would add debugging information, and without optimisation a sanitizer too.
set(CMAKE_C_FLAGS_INIT "-g0 -fno-sanitize=undefined")
set(CMAKE_AR ${ZIG} CACHE FILEPATH "")
set(CMAKE_C_CREATE_STATIC_LIBRARY "<CMAKE_AR> ar rcs <TARGET> <OBJECTS>")
