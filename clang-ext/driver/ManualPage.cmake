# Writes tessera.1, with the flags as `tessera --help` prints them.
execute_process(COMMAND ${Tessera} --help OUTPUT_VARIABLE Help
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*TESSERA OPTIONS:\n(.*\n)\n.*" "\\1" Flags "${Help}")
string(REGEX REPLACE "  (-f[^\n]*)\n +([^\n]*)" ".TP\n.B \\1\n\\2."
       Flags "${Flags}")
string(REPLACE "-" "\\-" Flags "${Flags}")
string(STRIP "${Flags}" Flags)
file(READ ${CMAKE_CURRENT_LIST_DIR}/tessera.1.in Page)
string(CONFIGURE "${Page}" Page @ONLY)
file(WRITE tessera.1 "${Page}")
