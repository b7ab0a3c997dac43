find_library(TESSERA_ISL_LIBRARY libisl.a REQUIRED)
find_library(TESSERA_GMP_LIBRARY gmp REQUIRED)
# isl and LLVM allocate many small objects. This saves a tenth of their time.
find_library(TESSERA_MALLOC_LIBRARY jemalloc REQUIRED)

add_library(tessera-polyhedral STATIC
  NestVisitor.cpp
  Optimizer.cpp
  Pipeline.cpp
  Report.cpp
  cost/BodyCost.cpp
  cost/CompilerCost.cpp
  cost/LoopNestInfo.cpp
  cost/NestCost.cpp
  cost/OperationCost.cpp
  cost/Profitability.cpp
  cost/TileCost.cpp
  cost/Traffic.cpp
  dependences/Dependences.cpp
  dependences/Distances.cpp
  dependences/Distribution.cpp
  dependences/Reductions.cpp
  dependences/UniformDependences.cpp
  directives/ArrayMarker.cpp
  directives/Directive.cpp
  directives/Format.cpp
  directives/LoopEditor.cpp
  directives/LoopNames.cpp
  directives/LoopOutline.cpp
  directives/LoopSelector.cpp
  directives/SourceNames.cpp
  find/CandidateFilter.cpp
  find/CarryCounters.cpp
  find/CheckMarkers.cpp
  find/CommonLoads.cpp
  find/ComplexCalls.cpp
  find/ConstantAllocas.cpp
  find/DecodedNest.cpp
  find/DigitMerging.cpp
  find/FlatLoop.cpp
  find/FlatLoopFilter.cpp
  find/GlobalCounters.cpp
  find/IndexDivisions.cpp
  find/Inlining.cpp
  find/LaunchGrid.cpp
  find/LocalPromotion.cpp
  find/NestGuard.cpp
  find/PointerRotations.cpp
  find/Region.cpp
  find/SanitizerChecks.cpp
  find/Scalarize.cpp
  find/SwappedFields.cpp
  find/UnfoldPointerSelects.cpp
  find/WorkingCopy.cpp
  generate/AMX.cpp
  generate/Accesses.cpp
  generate/Arrays.cpp
  generate/BlockBuilder.cpp
  generate/Checks.cpp
  generate/CodeGenContext.cpp
  generate/DotProduct.cpp
  generate/Guards.cpp
  generate/InactiveLanes.cpp
  generate/InterleavedAccess.cpp
  generate/Kernel.cpp
  generate/KernelPipeline.cpp
  generate/LoopCarriedValues.cpp
  generate/Loops.cpp
  generate/NarrowVectors.cpp
  generate/PredictiveCommoning.cpp
  generate/Prefetch.cpp
  generate/Processor.cpp
  generate/Runtime.cpp
  generate/RuntimeTarget.cpp
  generate/Transpose.cpp
  generate/VectorInstructions.cpp
  generate/VectorMath.cpp
  generate/Widener.cpp
  lower/Expr.cpp
  lower/Print.cpp
  lower/Program.cpp
  lower/Scan.cpp
  lower/TiledStatement.cpp
  model/AffineAnalysis.cpp
  model/ArrayPrivatization.cpp
  model/Assumptions.cpp
  model/Choices.cpp
  model/Delinearization.cpp
  model/FirstIteration.cpp
  model/Hoists.cpp
  model/Inductions.cpp
  model/Invariants.cpp
  model/LinearizedLoops.cpp
  model/LocalArrays.cpp
  model/LoopBounds.cpp
  model/MemIntrinsics.cpp
  model/MemoryAccessBuilder.cpp
  model/Model.cpp
  model/Nest.cpp
  model/Pointers.cpp
  model/Polynomial.cpp
  model/PredicatedBody.cpp
  model/Scalars.cpp
  model/SourceChecks.cpp
  model/StaleInvariants.cpp
  model/Statement.cpp
  model/StatementBuilder.cpp
  model/Symbols.cpp
  model/UniformLengths.cpp
  model/UnitStrides.cpp
  plan/ArrayMarkers.cpp
  plan/CacheBlocking.cpp
  plan/Decision.cpp
  plan/DirectiveCost.cpp
  plan/DirectiveInterpreter.cpp
  plan/Fusion.cpp
  plan/Grid.cpp
  plan/InnerTile.cpp
  plan/InnerVectors.cpp
  plan/MicroKernelShape.cpp
  plan/OrderedReductions.cpp
  plan/Plan.cpp
  plan/PlanEditor.cpp
  plan/Rerolling.cpp
  plan/Scratch.cpp
  plan/Threads.cpp
  plan/TileSearch.cpp
  plan/Transformation.cpp
  search/Planner.cpp
  search/Search.cpp
  search/StrategyTable.cpp
  spmd/CallSite.cpp
  spmd/Cost.cpp
  spmd/CountedLoop.cpp
  spmd/Disjointness.cpp
  spmd/Divergence.cpp
  spmd/Footprints.cpp
  spmd/Inspector.cpp
  spmd/Interleaving.cpp
  spmd/Iteration.cpp
  spmd/Kernel.cpp
  spmd/LaneTail.cpp
  spmd/Linearizer.cpp
  spmd/Memory.cpp
  spmd/Simplification.cpp
  spmd/Tail.cpp
  spmd/VectorPart.cpp
  spmd/Vectorizer.cpp
  support/Calls.cpp
  support/Constraints.cpp
  support/Failures.cpp
  support/Isl.cpp
  support/LinearSystem.cpp
  support/SmallIntegers.cpp
  target/Machine.cpp
  target/MathFunctions.cpp
  transform/AccumulatorWidening.cpp
  transform/ArrayPromotion.cpp
  transform/BoundaryPeeling.cpp
  transform/DotProducts.cpp
  transform/FiniteSpeculation.cpp
  transform/LoopTransforms.cpp
  transform/ParameterDivisions.cpp
  transform/PartialSums.cpp
  transform/Partition.cpp
  transform/PositionTiling.cpp
  transform/PredicateSpeculation.cpp
  transform/ReductionSkewing.cpp
  transform/RegisterTile.cpp
  transform/Reroll.cpp
  transform/ScalarForwarding.cpp
  transform/Storage.cpp
  transform/Tile.cpp
  transform/UnrollMatching.cpp
  transform/Untile.cpp
  transform/WavefrontStrip.cpp)
file(GLOB Strategies CONFIGURE_DEPENDS strategies/*.cpp)
target_sources(tessera-polyhedral PRIVATE ${Strategies})
target_precompile_headers(tessera-polyhedral PRIVATE
  <isl/cpp.h>
  <llvm/Analysis/LoopInfo.h>
  <llvm/IR/DebugInfoMetadata.h>
  <llvm/IR/IRBuilder.h>
  <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h>)

foreach(Family linux bsd generic)
  set(Bitcode ${PROJECT_BINARY_DIR}/runtime/${Family}.bc)
  string(TOUPPER TESSERA_${Family}_BITCODE Macro)
  list(APPEND BitcodeFiles ${Bitcode})
  list(APPEND BitcodeMacros ${Macro}="${Bitcode}")
endforeach()
add_dependencies(tessera-polyhedral tessera-runtime)
set_source_files_properties(generate/RuntimeTarget.cpp PROPERTIES
  COMPILE_DEFINITIONS "${BitcodeMacros}"
  COMPILE_OPTIONS -Wno-c23-extensions
  OBJECT_DEPENDS "${BitcodeFiles}")

# libLLVM exports Polly's own copy of isl. Ours must come first on the link line
# and stay hidden, or the two get mixed.
target_link_libraries(tessera-polyhedral
  PUBLIC ${TESSERA_ISL_LIBRARY} ${TESSERA_GMP_LIBRARY} ${TESSERA_MALLOC_LIBRARY})
target_link_options(tessera-polyhedral INTERFACE LINKER:--exclude-libs,libisl.a)

# support/SmallIntegers.cpp has fast paths for these functions of GMP. Only isl
# calls them, so --undefined must pull that file from its earlier archive.
foreach(Name set set_si add add_ui sub sub_ui mul addmul submul divexact fdiv_q
             gcd cmp cmp_si cmp_ui cmpabs)
  target_link_options(tessera-polyhedral INTERFACE
    LINKER:--wrap=__gmpz_${Name},--undefined=__wrap___gmpz_${Name})
endforeach()
