cmake_minimum_required(VERSION 3.22)
project(urn LANGUAGES CXX)
find_package(hugrun REQUIRED COMPONENTS extension)
hugrun_add_plugin(urn urn.cpp urn.json)
