# Each asset becomes a raw string in assets.cpp.
set(media_type.css text/css)
set(media_type.html text/html)
set(media_type.js text/javascript)
set(media_type.svg image/svg+xml)
set(media_type.yaml application/yaml)
file(GLOB assets CONFIGURE_DEPENDS viewer/* ${PROJECT_SOURCE_DIR}/docs/reference/openapi.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset ${assets})
  file(READ ${asset} text)
  cmake_path(GET asset EXTENSION extension)
  string(REGEX MATCH "(/viewer)?/[^/]+$" path ${asset})
  string(APPEND asset_entries
         "      {\"${path}\", \"${media_type${extension}}\", R\"asset(${text})asset\"},\n")
endforeach()
configure_file(assets.cpp.in assets.cpp @ONLY)

# It includes only Pinion's public headers, as any service that embeds the library would.
pinion_layer(serve PUBLIC Pinion::pinion PRIVATE nlohmann_json::nlohmann_json Boost::headers)
target_sources(pinion_serve PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
