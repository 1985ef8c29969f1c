# The extension bloomline._native. pip builds it through pyproject.toml; any other build puts a
# whole package in its folder python/, for PYTHONPATH.

# Outside pip, the system's Python is the one that has the system's NumPy.
if(NOT SKBUILD AND NOT Python_EXECUTABLE AND EXISTS /usr/bin/python3)
    set(Python_EXECUTABLE /usr/bin/python3)
endif()
if(SKBUILD)
    set(required REQUIRED)
endif()
find_package(Python 3.11 ${required} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND OR NOT TARGET bloomline_arrow_static)
    message(STATUS "The Python package is left out: it needs Python 3.11 (python3-dev) and Arrow")
    return()
endif()
set(BLOOMLINE_PYTHON ${Python_EXECUTABLE} CACHE INTERNAL "")

set(package ${CMAKE_CURRENT_BINARY_DIR}/bloomline)
add_library(bloomline_python MODULE native/arrays.c native/filter.c native/lists.c native/module.c
    native/shared.c native/single.c native/slices.c native/times.c)
bloomline_configure(bloomline_python)
set_target_properties(bloomline_python PROPERTIES
    PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(bloomline_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(bloomline_python PRIVATE Python::Module bloomline_arrow_static Threads::Threads)
# Another copy of the library in the process must not take these calls.
target_link_options(bloomline_python PRIVATE LINKER:--exclude-libs,ALL)

function(add_python_part part source)
    if(TARGET bloomline_${part}_static)
        string(TOUPPER ${part} name)
        target_sources(bloomline_python PRIVATE native/${source})
        target_link_libraries(bloomline_python PRIVATE bloomline_${part}_static)
        target_compile_definitions(bloomline_python PRIVATE BLOOMLINE_HAS_${name})
    endif()
endfunction()
add_python_part(net blocklist.c)
add_python_part(parquet parquet.c)
add_python_part(redis redis.c)

if(SKBUILD)
    install(TARGETS bloomline_python DESTINATION bloomline COMPONENT python)
else()
    file(MAKE_DIRECTORY ${package})
    file(GLOB modules CONFIGURE_DEPENDS bloomline/*.py bloomline/*.pyi bloomline/py.typed)
    foreach(module IN LISTS modules)
        get_filename_component(name ${module} NAME)
        file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
    endforeach()
endif()
