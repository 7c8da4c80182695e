# The extension holds the whole library, and exports nothing but its entry point.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)
file(GLOB extension_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/ext/*.c)
Python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI ${extension_sources})
target_link_libraries(_core PRIVATE ctckit_flags ctckit_static)
target_compile_definitions(ctckit_flags INTERFACE CTCK_API=)
install(TARGETS _core DESTINATION ctckit)
