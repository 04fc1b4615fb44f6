cupola_folder(learn SOURCES select_features/select_features.cpp USES exec io)
