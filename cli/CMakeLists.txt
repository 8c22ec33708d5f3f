k8slab_module(cli USES doctor LIBRARIES CLI11::CLI11 ${pugixml_library} 
              EMBED starter.yaml completion/k8slab.bash completion/k8slab.fish completion/k8slab.zsh)

add_executable(k8slab main.cpp)
target_link_libraries(k8slab PRIVATE k8slab_cli)
set_target_properties(k8slab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(TARGET k8slab POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                   COMMAND ./k8slab manual | gzip -9n > k8slab.1.gz)
