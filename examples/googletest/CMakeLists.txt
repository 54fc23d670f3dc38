cmake_minimum_required(VERSION 3.20)
project(kernels CXX)

find_package(GTest REQUIRED)
add_executable(kernels_test kernels_test.cc)
target_link_libraries(kernels_test GTest::gtest_main)
# In a project of your own, keep a copy beside the tests: closeup header > closeup.h
target_include_directories(kernels_test PRIVATE ../../src/c)

enable_testing()
include(GoogleTest)
gtest_discover_tests(kernels_test)
