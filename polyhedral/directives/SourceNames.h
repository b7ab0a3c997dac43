// The source spellings of accesses and loops, which debug locations lack.
#ifndef TESSERA_DIRECTIVES_SOURCENAMES_H
#define TESSERA_DIRECTIVES_SOURCENAMES_H

#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <map>
#include <string>
#include <tuple>

namespace llvm {
class Argument;
class DILocation;
class Instruction;
class Loop;
class Module;
} // namespace llvm

namespace tessera {

struct AccessName {
  /// Such as "a[i * n + j]" or "m(i, j)".
  std::string Text;
  /// Such as "a" or "m".
  std::string Array;
};

enum class NameKind : uint8_t { Access, Counter, Variable };

/// The kind and location of a name. `File` omits the directory, which flags can
/// remap.
struct NameKey {
  NameKind Kind = NameKind::Access;
  unsigned Line = 0;
  unsigned Column = 0;
  llvm::StringRef File;

  bool operator<(const NameKey &Other) const {
    return std::tie(Line, Column, Kind, File) <
           std::tie(Other.Line, Other.Column, Other.Kind, Other.File);
  }
};

/// Counters and variables have only a `Text`.
using NameTable = std::map<NameKey, AccessName>;

/// The front end's table of names. A lookup of an unrecorded name returns an
/// empty string.
class SourceNames {
public:
  explicit SourceNames(const llvm::Module &M);

  /// For a load or a store, which may come from an inlined accessor.
  AccessName getAccessName(const llvm::Instruction &I) const;
  std::string getCounterName(const llvm::Loop &L) const;
  /// The variable that `I` assigns or reads, such as "sum" for `sum += x`.
  std::string getVariableName(const llvm::Instruction &I) const;
  static llvm::StringRef getParameterName(const llvm::Argument &A);

  /// Also names the parameters, so `M` must still keep them in memory.
  static void write(llvm::Module &M, const NameTable &Table);
  /// Also removes the declaration of the array marker, once it has no calls.
  static void erase(llvm::Module &M);

private:
  AccessName find(NameKind Kind, const llvm::DILocation *Location) const;

  NameTable Table;
};

} // namespace tessera

#endif
