find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(k8slab_test_support STATIC support.cpp test_server.cpp)
target_link_libraries(k8slab_test_support PUBLIC k8slab_cluster GTest::gmock_main ${RAPIDCHECK})
k8slab_expose_headers(k8slab_test_support)
