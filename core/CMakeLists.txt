k8slab_module(core LIBRARIES CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto OpenSSL::SSL PkgConfig::libnl
              PkgConfig::libyaml ${yaml_library} ${spdlog_library})
target_link_libraries(k8slab_core PUBLIC ${fmt_library} nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(k8slab_core PUBLIC K8SLAB_VERSION="${PROJECT_VERSION}")
