# Generated when CMake runs, since the lint needs the header before anything is built.
set(generated ${PROJECT_BINARY_DIR}/generated/talos)
file(MAKE_DIRECTORY ${generated}/draft)
execute_process(COMMAND ${PROTOC} --cpp_out=${generated}/draft talos.proto
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/talos COMMAND_ERROR_IS_FATAL ANY)
foreach(name talos.pb.h talos.pb.cc)
  file(COPY_FILE ${generated}/draft/${name} ${generated}/${name} ONLY_IF_DIFFERENT)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS talos/talos.proto ${PROTOC})
add_library(k8slab_talos_messages STATIC ${generated}/talos.pb.cc)
target_include_directories(k8slab_talos_messages SYSTEM PUBLIC ${generated})
target_compile_options(k8slab_talos_messages PRIVATE -w)
target_link_libraries(k8slab_talos_messages PUBLIC ${protobuf_library})
set_target_properties(k8slab_talos_messages PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB node_files CONFIGURE_DEPENDS kubeadm/node/* runtimes/*.conf runtimes/*.service runtimes/*.sh runtimes/*.toml)
k8slab_module(bootstrap USES cloudinit guest images kube LIBRARIES k8slab_talos_messages EMBED ${node_files})
