configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

set(Lit ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(check-tessera COMMAND ${Lit} DEPENDS tessera USES_TERMINAL)
add_custom_target(check-tessera-avx2
  COMMAND ${Lit} --param native=x86-64-v3 --allow-empty-runs
  DEPENDS tessera
  USES_TERMINAL)
