file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(priorgraph ${sources})
get_property(modules GLOBAL PROPERTY PRIORGRAPH_MODULES)
list(TRANSFORM modules PREPEND priorgraph_)
target_link_libraries(priorgraph PRIVATE ${modules} Boost::program_options
                                         nlohmann_json::nlohmann_json)
target_compile_definitions(priorgraph PRIVATE PRIORGRAPH_VERSION="${PROJECT_VERSION}")
# Nothing here is on a hot path, but the linker keeps these copies of shared templates.
target_compile_options(priorgraph PRIVATE -O1 -Wall -Wextra -Wno-missing-field-initializers)
