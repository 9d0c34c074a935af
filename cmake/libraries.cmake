# The libraries that other programs build on, and what `cmake --install` gives them.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(STRINGS include/firesteel.h ABI_VERSION REGEX "^#define FIRESTEEL_ABI_VERSION ")
string(REGEX MATCH "[0-9]+" ABI_VERSION "${ABI_VERSION}")

set(EXPORTS ${PROJECT_SOURCE_DIR}/src/api/exports.map)
add_library(shared SHARED $<TARGET_OBJECTS:engine>)
target_link_libraries(shared PRIVATE ${ENGINE_LIBRARIES})
# It is never unloaded, because arrays that it has handed out may be released at any time.
target_link_options(shared PRIVATE LINKER:--version-script=${EXPORTS},-z,nodelete)
set_target_properties(shared PROPERTIES OUTPUT_NAME firesteel LINK_DEPENDS ${EXPORTS}
                      VERSION ${ABI_VERSION}.${PROJECT_VERSION} SOVERSION ${ABI_VERSION})

# One object in which the engine's own names are local, so that they cannot clash with the host's.
add_custom_command(OUTPUT firesteel.o DEPENDS engine $<TARGET_OBJECTS:engine> COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_LINKER} -r -o firesteel.o $<TARGET_OBJECTS:engine>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden firesteel.o
  COMMENT "Sealing the static library")
add_library(sealed STATIC firesteel.o)
set_target_properties(sealed PROPERTIES OUTPUT_NAME firesteel LINKER_LANGUAGE C)
add_custom_target(libraries DEPENDS shared sealed)

# A library with sanitizers needs them in the program too.
if(FIRESTEEL_SANITIZE)
  set(CLIENT_FLAGS -fsanitize=${FIRESTEEL_SANITIZE})
endif()
set(PRIVATE_LIBRARIES ${LIBRARIES_LDFLAGS} -lbz2 -lm -ldl -pthread)
list(JOIN PRIVATE_LIBRARIES " " PRIVATE_LIBRARY_FLAGS)
set(PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/firesteel)
file(RELATIVE_PATH INCLUDE_FROM_LIB ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/firesteel.pc.in firesteel.pc @ONLY)
configure_file(cmake/firesteel-config.cmake.in firesteel-config.cmake @ONLY)
write_basic_package_version_file(firesteel-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS shared sealed DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT library)
install(FILES include/firesteel.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/firesteel.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/firesteel-config.cmake
              ${PROJECT_BINARY_DIR}/firesteel-config-version.cmake
        DESTINATION ${PACKAGE_DIR} COMPONENT library)
