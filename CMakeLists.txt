cmake_minimum_required(VERSION 4.4)

# -O2 compiles faster than -O3, and assertions cost little beside isl.
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Flags of a release build")

project(Tessera VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Clang driver with a polyhedral loop optimizer")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Tessera requires GCC 16 or later, but "
                      "${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_library(TESSERA_CLANG_LIBRARY clang-cpp
             PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
set(TESSERA_CLANG ${LLVM_TOOLS_BINARY_DIR}/clang)

include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers)
# GCC takes a reference from a temporary cursor for a reference into that cursor.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)
# The package must run on Debian 12, whose libstdc++ is older than GCC 16's.
add_link_options(-static-libstdc++ -static-libgcc)

add_subdirectory(runtime)
add_subdirectory(polyhedral)
add_subdirectory(clang-ext)
add_subdirectory(test)
add_dependencies(check-tessera tessera-manual)

# `cpack` in the build directory makes the Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tessera project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The driver uses Clang's headers, assembler and libraries where they lie.
# dpkg-shlibdeps does not always find libLLVM, and CPack goes on without that
# program if it is missing, so the list must suffice by itself.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "clang-${LLVM_VERSION_MAJOR}, libllvm${LLVM_VERSION_MAJOR}, libgmp10, libjemalloc2")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libomp-${LLVM_VERSION_MAJOR}-dev, libclang-rt-${LLVM_VERSION_MAJOR}-dev")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Tessera compiles C and C++ as Clang does. It also tiles, packs and vectorizes
loop nests, as directives ask or by itself under -fpolly.")
include(CPack)
