pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS c/support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC c)
target_compile_definitions(test_support PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC weft_read weft_sql weft_write PkgConfig::cmocka)

file(GLOB test_sources CONFIGURE_DEPENDS c/*_test.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()

# The examples and the benchmarks' programs, which the linter must see too.
add_executable(busiest ../examples/library/busiest.c)
add_executable(time_queries ../benchmarks/time_queries.c)
target_link_libraries(busiest PRIVATE libweft)
target_link_libraries(time_queries PRIVATE libweft)

pkg_check_modules(kshark REQUIRED IMPORTED_TARGET libkshark)
add_executable(kshark_load ../benchmarks/kshark_load.c)
target_link_libraries(kshark_load PRIVATE PkgConfig::kshark)
add_executable(known ../examples/known.c)
target_link_libraries(known PRIVATE Threads::Threads)
