k8slab_module(core LIBRARIES CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto PkgConfig::yaml spdlog::spdlog)
target_link_libraries(k8slab_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(k8slab_core PUBLIC K8SLAB_VERSION="${PROJECT_VERSION}")
