cmake_minimum_required(VERSION 3.22)
project(k8slab VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(BUILD_TESTING "Build the unit tests" ON)
option(K8SLAB_STATIC "Build the small C++ libraries and the C++ runtime into the binary" OFF)
# Most of the time goes into the same templates in every file, so this makes the build and the lint several times faster.
option(K8SLAB_UNITY "Compile each folder as one unit" ON)
option(K8SLAB_WERROR "Treat compiler warnings as errors" OFF)

# k8slab waits for guests and libraries; optimising its own code further only slows the build.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${K8SLAB_WERROR}>:-Werror>)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_path(TOML_HEADERS toml++/toml.h REQUIRED)
find_program(PROTOC protoc REQUIRED)
pkg_check_modules(libnl REQUIRED IMPORTED_TARGET libnl-route-3.0)
pkg_check_modules(libseccomp REQUIRED IMPORTED_TARGET libseccomp>=2.5)
pkg_check_modules(libssh REQUIRED IMPORTED_TARGET libssh)
pkg_check_modules(libvirt REQUIRED IMPORTED_TARGET libvirt>=9.0 libvirt-qemu)
include(cmake/SmallLibraries.cmake)

include(cmake/Module.cmake)

if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  enable_testing()
  add_subdirectory(tests/support)
endif()

foreach(folder core cluster kube guest virt images kernels cloudinit addons playbooks bootstrap
               records state access nodes snapshots clones exports removal caching logs plan up doctor cli)
  add_subdirectory(${folder})
endforeach()

if(BUILD_TESTING)
  add_subdirectory(tests/fuzz)
endif()
include(cmake/Package.cmake)
