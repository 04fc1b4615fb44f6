find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

# Each command registers itself, so its file is all that it needs.
file(GLOB sources CONFIGURE_DEPENDS *.cpp support/*.cpp)
add_executable(cupola_command ${sources})
set_target_properties(cupola_command PROPERTIES OUTPUT_NAME cupola)
target_include_directories(cupola_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cupola_command PRIVATE
  cupola CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
