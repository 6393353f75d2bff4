# Clang builds the fuzzers, and for other architectures.
if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "weft needs GCC 16 or Clang 22, and ${CMAKE_C_COMPILER} is "
    "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. CC and CXX choose others.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE)
# Times from a damaged file may overflow; they must then be wrong, not undefined.
add_compile_options(-fwrapv -fno-plt)
# Callbacks have parameters that they do not need, and tables leave out members that are zero.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>")
# Structures are hashed and saved as bytes, and GCC would leave the padding of those with named members undefined.
add_compile_options("$<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>")
add_link_options(-Wl,--as-needed,--build-id)

if(WEFT_WERROR)
  add_compile_options(-Werror)
endif()

if(WEFT_SANITIZERS)
  add_compile_options(-fsanitize=${WEFT_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZERS})
  # A damaged value that no integer holds converts to some integer, as C's Annex F says. Only Clang objects.
  add_compile_options(-fno-sanitize=float-cast-overflow)
elseif(CMAKE_BUILD_TYPE MATCHES "^Rel")
  # The compiler's own libraries may be newer than those of the machine that the package goes to.
  add_link_options(-static-libstdc++ -static-libgcc)
  # The import's inner loop runs through several files.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  # Doing that again for each test program would take minutes, so those link the objects' plain code.
  if(WEFT_TESTS AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    add_compile_options(-ffat-lto-objects)
    set(test_link_options -fno-lto)
  endif()
endif()
