pinion_layer(runner PUBLIC pinion_actors pinion_io PRIVATE nlohmann_json::nlohmann_json)
