cmake_minimum_required(VERSION 3.25)
project(cupola_examples LANGUAGES CXX)

find_package(cupola REQUIRED)

add_executable(select_features select_features.cpp)
target_link_libraries(select_features PRIVATE cupola::cupola)

add_executable(randomized_svd randomized_svd.cpp)
target_link_libraries(randomized_svd PRIVATE cupola::cupola)

add_executable(kmeans kmeans.cpp)
target_link_libraries(kmeans PRIVATE cupola::cupola)

add_executable(own_kernel own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE cupola::cupola)
cupola_add_kernels(own_kernel heat_kernels.cpp)
