find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC priorgraph_parallel GTest::gtest GTest::gmock)
target_compile_definitions(test_support PRIVATE
  PRIORGRAPH_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

# One program per module, run on 1, 2 and 3 ranks; three exposes uneven splits.
get_property(modules GLOBAL PROPERTY PRIORGRAPH_MODULES)
foreach(module ${modules})
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${module} ${sources})
  target_link_libraries(test_${module} PRIVATE priorgraph_${module} test_support)
  # Test code is not timed, and compiles twice as fast unoptimised.
  target_compile_options(test_${module} PRIVATE -O0 -Wall -Wextra -Wno-missing-field-initializers)
  foreach(ranks 1 2 3)
    add_test(NAME ${module}.${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} --oversubscribe --bind-to none
                     $<TARGET_FILE:test_${module}> --gtest_brief=1)
    set_tests_properties(${module}.${ranks} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_mpi_yield_when_idle=1")
  endforeach()
endforeach()

if(PRIORGRAPH_FUZZ)
  add_executable(fuzz_readers fuzz/readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE priorgraph_features -fsanitize=fuzzer)
endif()
