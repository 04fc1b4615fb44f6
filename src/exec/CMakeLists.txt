cupola_folder(exec SOURCES sort.cpp USES core)
