add_executable(tessera
  Diagnostics.cpp
  driver/Compiler.cpp
  driver/ConfigFiles.cpp
  driver/Driver.cpp
  driver/Environment.cpp
  driver/Execution.cpp
  driver/FlagTable.cpp
  driver/Flags.cpp
  driver/Main.cpp
  driver/Plugin.cpp
  lowering/Columns.cpp
  lowering/Locations.cpp
  lowering/Metadata.cpp
  lowering/Names.cpp
  nests/DirectiveSema.cpp
  nests/LoopSyntax.cpp
  nests/LoopTree.cpp
  nests/LoopTreeEditor.cpp
  nests/MarkerCalls.cpp
  nests/Nests.cpp
  nests/PackedObject.cpp
  nests/WrittenNames.cpp
  pragmas/Attribute.cpp
  pragmas/Grammar.cpp
  pragmas/Parser.cpp
  pragmas/Pragmas.cpp
  pragmas/Values.cpp)
# RPATH padding would be an empty entry, which means the current directory.
set_target_properties(tessera PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
target_precompile_headers(tessera PRIVATE Precompiled.h)
target_compile_options(tessera PRIVATE -fno-exceptions)
set_property(SOURCE driver/Driver.cpp driver/Main.cpp PROPERTY COMPILE_DEFINITIONS
  TESSERA_VERSION="${PROJECT_VERSION}"
  TESSERA_CLANG="${TESSERA_CLANG}")
target_link_libraries(tessera
  PRIVATE tessera-polyhedral ${TESSERA_ISL_LIBRARY} ${TESSERA_CLANG_LIBRARY} LLVM)

add_custom_command(TARGET tessera POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink tessera $<TARGET_FILE:tessera>++)
install(TARGETS tessera DESTINATION bin)
install(FILES $<TARGET_FILE:tessera>++ DESTINATION bin)

add_custom_command(OUTPUT tessera.1
  COMMAND ${CMAKE_COMMAND} -DTessera=$<TARGET_FILE:tessera>
          -DVersion=${PROJECT_VERSION}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/driver/ManualPage.cmake
  DEPENDS tessera driver/ManualPage.cmake driver/tessera.1.in)
add_custom_target(tessera-manual ALL DEPENDS tessera.1)

# man and bash-completion look for a file named after the command.
configure_file(driver/completion.bash.in completion.bash @ONLY)
foreach(Command tessera tessera++)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tessera.1
          DESTINATION share/man/man1 RENAME ${Command}.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.bash
          DESTINATION share/bash-completion/completions RENAME ${Command})
endforeach()
