cupola_folder(io
  SOURCES input_file.cpp json.cpp npy.cpp npz.cpp output_file.cpp pages.cpp read_table.cpp table.cpp
          text.cpp tsv_cell.cpp
  USES core
  LIBRARIES LibArchive::LibArchive FastFloat::fast_float nlohmann_json::nlohmann_json)
