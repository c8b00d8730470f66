priorgraph_module(report PUBLIC priorgraph_evaluate)

file(GLOB in_conda "$ENV{CONDA_PREFIX}/lib/python3*/site-packages/plotly/package_data")
find_file(PRIORGRAPH_PLOTLY NAMES plotly.min.js plotly.js PATHS /usr/share/python3-plotly ${in_conda}
          DOC "plotly.js 2.6 or later, which report.html embeds")
if(NOT PRIORGRAPH_PLOTLY)
  message(FATAL_ERROR "plotly.js was not found. Install python3-plotly and esbuild, or pass "
                      "-DPRIORGRAPH_PLOTLY=/path/to/plotly.min.js (see docs/report.md).")
endif()
if(NOT PRIORGRAPH_PLOTLY MATCHES "\\.min\\.js$")
  find_program(PRIORGRAPH_ESBUILD esbuild REQUIRED DOC "Minifies plotly.js")
endif()

set(frame ${CMAKE_CURRENT_BINARY_DIR}/frame.html)
file(GLOB page_sources CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT ${frame} DEPENDS ${page_sources} ${PRIORGRAPH_PLOTLY} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPLOTLY=${PRIORGRAPH_PLOTLY} -DESBUILD=${PRIORGRAPH_ESBUILD}
          -DOUTPUT=${frame} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/assemble.cmake)
set_source_files_properties(frame.cpp PROPERTIES OBJECT_DEPENDS ${frame}
                            COMPILE_DEFINITIONS PRIORGRAPH_PAGE_FRAME="${frame}")
