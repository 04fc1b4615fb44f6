cupola_folder(io SOURCES table.cpp USES core)
