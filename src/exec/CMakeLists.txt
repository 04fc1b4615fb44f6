cupola_folder(exec SOURCES backend.cpp sort.cpp sort.cu USES core LIBRARIES fmt::fmt PkgConfig::highway)
