cmake_minimum_required(VERSION 3.22)
project(firesteel VERSION 0.1.0 LANGUAGES C)

set(FIRESTEEL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(FIRESTEEL_TESTS "Build the unit tests" ON)
option(FIRESTEEL_LIBFUZZER "Build the fuzz program with libFuzzer, which needs clang" OFF)
option(FIRESTEEL_WERROR "Treat warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_C_FLAGS_DEBUG "-Og -g1")

# A fused multiply-add rounds differently from the JVM, so contraction stays off.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-strict-aliasing
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
                    -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
  add_compile_options(-fvect-cost-model=dynamic) # gcc 12 leaves ordinary loops scalar at -O2
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-fsigned-char) # as on x86-64, where most tests run
endif()
if(FIRESTEEL_WERROR)
  add_compile_options(-Werror)
endif()
if(FIRESTEEL_SANITIZE)
  add_compile_options(-fsanitize=${FIRESTEEL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FIRESTEEL_SANITIZE})
endif()
if(FIRESTEEL_LIBFUZZER)
  # An empty list is a null pointer, and clang alone objects to adding zero to that.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow
                      -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()
add_compile_definitions(_GNU_SOURCE FIRESTEEL_VERSION="${PROJECT_VERSION}")
include_directories(src include)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES IMPORTED_TARGET
  expat
  icu-i18n
  icu-uc
  libbrotlidec
  libbrotlienc
  libcrypto
  libdeflate
  liblz4
  liblzma
  libnghttp2
  libpcre2-8
  libssl
  libzstd
  snappy
  sqlite3
  zlib)
pkg_check_modules(EDIT IMPORTED_TARGET libedit)
pkg_check_modules(LOADED libcurl libpq rdkafka) # headers only: these are loaded on first use
if(NOT LIBRARIES_FOUND OR NOT EDIT_FOUND OR NOT LOADED_FOUND)
  file(STRINGS tools/packages.txt PACKAGES REGEX "^[a-z]")
  list(JOIN PACKAGES " " PACKAGES)
  message(FATAL_ERROR "A library is missing. On Debian or Ubuntu: apt-get install ${PACKAGES}")
endif()
set(ENGINE_LIBRARIES PkgConfig::LIBRARIES Threads::Threads bz2 m ${CMAKE_DL_LIBS})

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS src/*.c)
file(GLOB PROGRAM_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER ENGINE_SOURCES EXCLUDE REGEX "/src/cli/")

set_source_files_properties(src/sources/postgres/client.c src/storage/http.c
                            PROPERTIES INCLUDE_DIRECTORIES "${LOADED_INCLUDE_DIRS}")
# The Python workers' code goes into the program.
set(WORKER_ARCHIVE ${PROJECT_BINARY_DIR}/firesteel_worker.zip)
file(GLOB WORKER_SOURCES CONFIGURE_DEPENDS python/firesteel_worker/*.py)
add_custom_command(OUTPUT ${WORKER_ARCHIVE} DEPENDS ${WORKER_SOURCES}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${WORKER_ARCHIVE} --format=zip --mtime=2000-01-01 ${WORKER_SOURCES}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python)
set_source_files_properties(src/pyworker/host.c PROPERTIES
  OBJECT_DEPENDS ${WORKER_ARCHIVE} COMPILE_DEFINITIONS WORKER_ARCHIVE="${WORKER_ARCHIVE}")
# So does the web page.
file(GLOB PAGE_FILES CONFIGURE_DEPENDS src/server/web/page/*)
set_source_files_properties(src/server/web/site.c PROPERTIES OBJECT_DEPENDS "${PAGE_FILES}"
  COMPILE_DEFINITIONS PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/server/web/page")

add_library(engine OBJECT ${ENGINE_SOURCES})
target_link_libraries(engine PRIVATE ${ENGINE_LIBRARIES})
add_library(static STATIC $<TARGET_OBJECTS:engine>)
target_link_libraries(static PUBLIC ${ENGINE_LIBRARIES})
set_target_properties(static PROPERTIES OUTPUT_NAME engine) # with all its names, for the program
include(cmake/libraries.cmake)

add_executable(firesteel ${PROGRAM_SOURCES})
target_link_libraries(firesteel PRIVATE static PkgConfig::EDIT)
target_link_options(firesteel PRIVATE LINKER:--as-needed) # each library loaded slows start-up
install(TARGETS firesteel DESTINATION bin COMPONENT program)

if(FIRESTEEL_TESTS)
  enable_testing()
  file(GLOB UNIT_TESTS CONFIGURE_DEPENDS tests/unit/*_test.c)
  foreach(source ${UNIT_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE static cmocka)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    list(APPEND UNIT_TEST_TARGETS ${name})
  endforeach()
  foreach(function arena_reserve buffer_reserve check_limits pool_free pread pwrite write)
    target_link_options(faults_test PRIVATE LINKER:--wrap=${function})
  endforeach()

  file(GLOB FUZZ_TARGETS CONFIGURE_DEPENDS tests/fuzz/targets/*.c)
  add_executable(fuzz EXCLUDE_FROM_ALL tests/fuzz/harness.c ${FUZZ_TARGETS})
  target_link_libraries(fuzz PRIVATE static)
  if(FIRESTEEL_LIBFUZZER)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz PRIVATE tests/fuzz/replay.c)
  endif()
  add_custom_target(unit_tests DEPENDS fuzz ${UNIT_TEST_TARGETS})
endif()
