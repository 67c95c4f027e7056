# Script: writes OUTPUT, a C++ source whose function FUNCTION returns the text of FILES.
# SQUEEZE drops the indentation and line breaks of JSON, which makes it quicker to parse.
set(rows "")
foreach(path IN LISTS FILES)
    get_filename_component(name ${path} NAME)
    file(READ ${path} text)
    if(SQUEEZE)
        string(REGEX REPLACE "\n *" "" text "${text}")
        string(REPLACE "\": " "\":" text "${text}")
        string(REPLACE ", \"" ",\"" text "${text}")
    endif()
    string(APPEND rows "        {\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"extension/embedded.hpp\"

namespace hugrun {
std::span<const EmbeddedFile> ${FUNCTION}() {
    using namespace std::string_view_literals;
    static constexpr EmbeddedFile kFiles[] = {
${rows}    };
    return kFiles;
}
}
")
