# priorgraph_module(NAME [PUBLIC libraries...] [PRIVATE libraries...])
# Makes the library priorgraph_NAME from the .cpp files in the calling folder.
function(priorgraph_module name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(priorgraph_${name} STATIC ${sources})
  target_include_directories(priorgraph_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_compile_options(priorgraph_${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                                    -fno-math-errno -fopenmp-simd)
  target_link_libraries(priorgraph_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  set_target_properties(priorgraph_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(priorgraph_${name} INTERFACE cxx_std_20)
  set_property(GLOBAL APPEND PROPERTY PRIORGRAPH_MODULES ${name})
endfunction()
