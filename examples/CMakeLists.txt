# Builds the examples against an installed Firesteel:
#     cmake -S examples -B /tmp/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
cmake_minimum_required(VERSION 3.22)
project(firesteel_examples LANGUAGES C)
find_package(firesteel REQUIRED)

add_executable(sql_and_dataframe sql_and_dataframe.c)
target_link_libraries(sql_and_dataframe PRIVATE firesteel::firesteel)

add_executable(query_parquet query_parquet.c)
target_link_libraries(query_parquet PRIVATE firesteel::static)

add_library(spatial MODULE spatial/spatial.c spatial/grid_join.c)
target_link_libraries(spatial PRIVATE firesteel::header m)
