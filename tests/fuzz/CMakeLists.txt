# Built by tests/fuzz/run. The small parsers of the upper folders are compiled here, to spare building those.
add_executable(fuzz_parsers parsers.cpp ../../bootstrap/talos/grpc.cpp ../../logs/redaction.cpp ../../virt/uri.cpp)
target_include_directories(fuzz_parsers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_parsers PRIVATE k8slab_images)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
