include("${CMAKE_CURRENT_LIST_DIR}/bloomline-targets.cmake")

foreach(component IN LISTS bloomline_FIND_COMPONENTS)
    if(bloomline_FIND_REQUIRED_${component} AND NOT TARGET bloomline::${component})
        set(bloomline_FOUND FALSE)
        set(bloomline_NOT_FOUND_MESSAGE "This Bloomline was built without '${component}'")
    endif()
endforeach()
