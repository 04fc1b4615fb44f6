set(tables arff categories chunk_parser chunks columns delimited dialect header libsvm
           matrix_market numbers read_table rows sample sparse_rows traits)
list(TRANSFORM tables REPLACE "(.+)" "tables/\\1.cpp")

cupola_folder(io
  SOURCES input_file.cpp json.cpp npy.cpp npz.cpp output_file.cpp pages.cpp table.cpp text.cpp
          tsv_cell.cpp ${tables}
  USES core
  LIBRARIES LibArchive::LibArchive PkgConfig::libdeflate FastFloat::fast_float
            nlohmann_json::nlohmann_json)
