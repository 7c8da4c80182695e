# Compiles each kernel once per instruction set and precision, into kernel_objects.
# The list of instruction sets matches EACH_ISA in src/simd/isa.h.
file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernels/*.c)
list(FILTER kernel_sources EXCLUDE REGEX "/dispatch\\.c$")

file(GLOB sources_for_64 CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernels/wide/*.c)

# The compiler knows its target, which on macOS and Windows need not be the system's processor.
if(CMAKE_OSX_ARCHITECTURES MATCHES ";")
  message(FATAL_ERROR "Build ctckit for one architecture at a time, and join the results with lipo")
endif()
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" CTCKIT_FOR_X86_64)
check_symbol_exists(__aarch64__ "" CTCKIT_FOR_AARCH64)
set(isas portable)
if(CTCKIT_FOR_X86_64)
  list(APPEND isas avx2 avx512)
elseif(CTCKIT_FOR_AARCH64)
  list(APPEND isas neon)
endif()

set(avx2_flags -mavx2 -mfma -mf16c)
if(CTCKIT_EMULATE_AVX512)
  set(avx512_flags ${avx2_flags} -include ${PROJECT_SOURCE_DIR}/tests/c/emulated_avx512.h)
else()
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
endif()

foreach(isa IN LISTS isas)
  foreach(bits 32 64)
    set(variant ctckit_${isa}${bits})
    add_library(${variant} OBJECT EXCLUDE_FROM_ALL ${kernel_sources} ${sources_for_${bits}})
    target_link_libraries(${variant} PRIVATE ctckit_flags)
    target_compile_definitions(${variant} PRIVATE ISA=${isa} REAL_BITS=${bits})
    # Kernels view one buffer as vectors, scalars and bits.
    target_compile_options(${variant} PRIVATE ${${isa}_flags} -fno-strict-aliasing)
    list(APPEND kernel_objects $<TARGET_OBJECTS:${variant}>)
  endforeach()
endforeach()
