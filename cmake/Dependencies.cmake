# What the library needs from the system.

find_package(PkgConfig REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(TBB 2021 REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy>=1.0.3 libhwy-contrib)
find_package(LibArchive 3.4 REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
