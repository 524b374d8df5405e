# What is made of scores: summaries, events, evaluation against labels, and the HTML report.
add_library(eigenwatch_report OBJECT
  alarms.cpp
  evaluation.cpp
  events.cpp
  json.cpp
  notable_events.cpp
  picked_rows.cpp
  profiles.cpp
  ranks.cpp
  report.cpp
  samples.cpp
  timeline.cpp
  trace.cpp)
target_include_directories(eigenwatch_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(eigenwatch_report PUBLIC eigenwatch_internal fmt::fmt PRIVATE Boost::headers)

function(read_page_files variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND joined "${text}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

# The style and the scripts go into the page, which is then cut where the streams' data belongs.
read_page_files(style style.css)
read_page_files(script elements.js text.js table.js axes.js view.js history.js profiles.js
                events.js stream.js fleet.js)
read_page_files(page page.html)
string(CONFIGURE "${page}" page @ONLY)
string(FIND "${page}" "<!-- data -->" cut)
string(SUBSTRING "${page}" 0 ${cut} before_data)
string(SUBSTRING "${page}" ${cut} -1 after_data)
configure_file(page_text.hpp.in page_text.hpp @ONLY)
