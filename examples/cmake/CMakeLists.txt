cmake_minimum_required(VERSION 3.20)
project(join CXX)
set(CMAKE_CXX_STANDARD 17)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

find_package(pmbench 0.1 REQUIRED)
find_package(GTest REQUIRED)
enable_testing()

add_executable(join-test join-test.cc)
target_link_libraries(join-test PRIVATE pmbench::pmbench GTest::gtest_main)
add_test(NAME meter COMMAND join-test)

add_library(join-bench MODULE join-bench.cc)
target_link_libraries(join-bench PRIVATE pmbench::header)

# The benchmarks' limits always apply. Build the `baseline` target and commit the file to have
# ctest fail whenever the code does more work than it did then.
set(baseline ${CMAKE_CURRENT_SOURCE_DIR}/baseline.json)
set(count pmbench::command --counts-only $<TARGET_FILE:join-bench>)
add_custom_target(baseline COMMAND ${count} --save ${baseline} DEPENDS join-bench VERBATIM)
file(GLOB saved CONFIGURE_DEPENDS ${baseline})
if(saved)
  list(APPEND count --baseline ${baseline})
endif()
add_test(NAME work COMMAND ${count})
