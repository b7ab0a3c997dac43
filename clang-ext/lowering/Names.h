// Records the source names of accesses, counters and variables.
#ifndef TESSERA_CLANG_EXT_LOWERING_NAMES_H
#define TESSERA_CLANG_EXT_LOWERING_NAMES_H

#include <cstdint>

namespace clang {
class CodeGenerator;
} // namespace clang

namespace tessera {

/// Each level is a superset of the previous one.
enum class NameCoverage : uint8_t {
  FunctionsWithDirectives,
  AllCounters,
  AllFunctionsWithLoops
};

/// Writes the table of SourceNames.h for the functions that were generated.
void recordNames(clang::CodeGenerator &Generator, NameCoverage Coverage,
                 bool AnyDirectives);

} // namespace tessera

#endif
