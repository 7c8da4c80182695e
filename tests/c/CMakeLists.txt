set(CTCKIT_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH "Real data; tests skip without it")
set(CTCKIT_RUNNER "" CACHE STRING "A command to run each test under")

add_library(test_support STATIC check.c failures.c operations.c reference.c)
target_link_libraries(test_support PUBLIC ctckit_flags ctckit_static ${system_libraries})

# The exit status 77 means that the instruction set or the data is absent.
function(add_run name program)
  add_test(NAME ${name} COMMAND ${CTCKIT_RUNNER} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
if(WIN32)
  list(FILTER tests EXCLUDE REGEX "_cgroup\\.c$")
  target_link_libraries(test_support PUBLIC pthread)
elseif(CTCKIT_RUNNER MATCHES qemu)
  # qemu-user aborts when the child of a fork starts a thread.
  list(FILTER tests EXCLUDE REGEX "_stress\\.c$")
endif()
foreach(source IN LISTS tests)
  get_filename_component(test ${source} NAME_WE)
  add_executable(${test} ${source})
  target_link_libraries(${test} PRIVATE test_support)
  # These go through the public interface, once for each instruction set.
  if(test MATCHES "accuracy|emissions|plans|search|classify")
    foreach(isa IN LISTS isas)
      add_run(${test}_${isa} ${test} ${CTCKIT_DATA})
      set_tests_properties(${test}_${isa} PROPERTIES ENVIRONMENT CTCKIT_ISA=${isa})
    endforeach()
  else()
    add_run(${test} ${test} ${CTCKIT_DATA})
  endif()
endforeach()
set_tests_properties(test_ngram PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Windows looks for a program's libraries beside it.
set(copies ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(test_files ALL
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:ctckit> ${copies}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:ctckit> ${copies}/Ελληνικά-日本語.library
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/tests/kenlm/model.arpa
    ${copies}/Ελληνικά-日本語.arpa
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/tests/kenlm/probing.bin
    ${copies}/Ελληνικά-日本語.bin)

file(GLOB kernel_tests CONFIGURE_DEPENDS kernels/*.c)
add_executable(test_kernels ${kernel_tests})
target_link_libraries(test_kernels PRIVATE test_support)
add_run(test_kernels test_kernels)

# A header beside the source comes before ours.
function(add_example name source expected)
  get_filename_component(folder ${source} DIRECTORY)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/${source})
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  target_include_directories(${name} BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/${folder})
  target_compile_options(${name} PRIVATE -Wall -Wextra -pedantic)
  target_link_libraries(${name} PRIVATE ctckit::ctckit)
  add_run(${name} ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()

add_example(example_loss examples/loss.c "loss 1.244795")
add_example(example_decode examples/decode.c "a cat: acoustic -0.916, lm -6.908")
add_example(released_loss tests/release/8834167/loss.c "loss 1.244795")
add_example(released_decode tests/release/8834167/decode.c
  "a cat: acoustic -0.916, lm -6.908\na from 0 to 1\ncat from 2 to 5")
