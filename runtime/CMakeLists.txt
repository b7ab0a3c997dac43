# The runtime becomes bitcode, which the compiler embeds and links into objects.
# There is one module for each family of operating systems.
set(CommonSources allocate.c period.c spans.c threads.c)
set(PosixSources ${CommonSources} environment.c finalize.c pool.c team.c)
set(Sources_linux ${PosixSources} tiles.c)
set(Sources_bsd ${PosixSources})
set(Sources_generic ${CommonSources} generic.c)
set(Headers internal.h libc.h signals.h include/tessera/runtime.h)
set(Flags -std=c23 -O2 -ffreestanding -fPIC -fno-stack-protector -fno-vectorize
          -fno-slp-vectorize -fno-unroll-loops -Wall -Wextra -Werror
          -I${CMAKE_CURRENT_SOURCE_DIR}/include)
foreach(Family linux bsd generic)
  string(TOUPPER SYSTEM_${Family} Macro)
  set(Modules)
  foreach(Source ${Sources_${Family}})
    add_custom_command(OUTPUT ${Family}-${Source}.bc
      COMMAND ${TESSERA_CLANG} ${Flags} -D${Macro} -c -emit-llvm
              ${CMAKE_CURRENT_SOURCE_DIR}/${Source} -o ${Family}-${Source}.bc
      DEPENDS ${Source} ${Headers})
    list(APPEND Modules ${Family}-${Source}.bc)
  endforeach()
  add_custom_command(OUTPUT ${Family}.bc
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${Modules} -o ${Family}.bc
    DEPENDS ${Modules})
endforeach()
add_custom_target(tessera-runtime DEPENDS linux.bc bsd.bc generic.bc)

# The driver searches the second directory. It holds nothing else, so searching
# it cannot change what another #include finds.
foreach(Directory include lib/tessera/include)
  configure_file(include/tessera/runtime.h
                 ${PROJECT_BINARY_DIR}/${Directory}/tessera/runtime.h COPYONLY)
  install(FILES include/tessera/runtime.h DESTINATION ${Directory}/tessera)
endforeach()
