# The small parsers of the upper folders are compiled here, to spare building those with the sanitizers.
set(parsers bootstrap/talos/grpc.cpp logs/redaction.cpp virt/memory_header.cpp virt/memory_stream.cpp virt/uri.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(fuzz_target OBJECT parsers.cpp ${parsers})
set_target_properties(fuzz_target PROPERTIES UNITY_BUILD ${K8SLAB_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(fuzz_target PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_target PUBLIC k8slab_images)

# Built by tests/fuzz/run, since it needs Clang.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL)
target_link_libraries(fuzz_parsers PRIVATE fuzz_target)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)

# Links the same target without libFuzzer, so that `make test` notices a parser that is missing above.
add_executable(fuzz_test parsers_test.cpp)
target_link_libraries(fuzz_test PRIVATE fuzz_target GTest::gtest_main)
gtest_discover_tests(fuzz_test DISCOVERY_MODE PRE_TEST)
