k8slab_module(cli USES lifecycle LIBRARIES CLI11::CLI11 EMBED starter.yaml)

add_executable(k8slab main.cpp)
target_link_libraries(k8slab PRIVATE k8slab_cli)
set_target_properties(k8slab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS k8slab)
