# Writes OUTPUT: frame.html, filled with the style, our scripts and the library at PLOTLY.
file(READ ${PLOTLY} plotly)
if(NOT PLOTLY MATCHES "\\.min\\.js$")
  # esbuild keeps the notices of what plotly.js bundles, but would drop its own, which comes first.
  string(FIND "${plotly}" "*/" notice_length)
  string(SUBSTRING "${plotly}" 0 ${notice_length} notice)
  execute_process(COMMAND ${ESBUILD} ${PLOTLY} --minify --legal-comments=eof --log-level=error
                          "--banner:js=${notice}*/"
                  OUTPUT_VARIABLE plotly COMMAND_ERROR_IS_FATAL ANY)
endif()

file(READ ${CMAKE_CURRENT_LIST_DIR}/style.css style)
file(GLOB script_files ${CMAKE_CURRENT_LIST_DIR}/*.js)
foreach(script_file ${script_files})
  file(READ ${script_file} script)
  string(APPEND scripts "<script>\n${script}</script>\n")
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/frame.html frame)
string(CONFIGURE "${frame}" frame @ONLY)
file(WRITE ${OUTPUT} "${frame}")
