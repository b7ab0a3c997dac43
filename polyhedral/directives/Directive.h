// Directives as the middle-end receives them. docs/metadata.md has the format.
#ifndef TESSERA_DIRECTIVES_DIRECTIVE_H
#define TESSERA_DIRECTIVES_DIRECTIVE_H

#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Function;
class Instruction;
class MDNode;
class Value;
} // namespace llvm

namespace tessera {

enum class DirectiveKind : uint8_t {
  Id,
  Tile,
  Pack,
  Interchange,
  Reverse,
  Unroll,
  UnrollAndJam,
  Fuse,
  Fission,
  Skew,
  Parallelize,
  Keep,
};

/// The name that users write, such as "unrollingandjam".
llvm::StringRef getSpelling(DirectiveKind Kind);
/// Every directive's spelling, in the order of `DirectiveKind`.
llvm::ArrayRef<llvm::StringRef> getDirectiveSpellings();
std::optional<DirectiveKind> parseDirectiveKind(llvm::StringRef Spelling);

struct Directive {
  DirectiveKind Kind = DirectiveKind::Keep;
  llvm::DebugLoc Location;
  bool Unchecked = false;
  /// From `loop(names)`. Empty means the loop that follows.
  std::vector<std::string> Loops;
  /// Names for the resulting loops: `id`, `floor_ids`, `permuted_ids`,
  /// `reversed_id`, `unrolled_ids`, `fused_id`, `fissioned_ids`, `skewed_id`.
  std::vector<std::string> Ids;
  std::vector<std::string> TileIds;
  /// Empty for a bare `tile`.
  std::vector<int64_t> Sizes;
  std::vector<std::string> Permutation;
  /// Absent for `full`.
  std::optional<int64_t> Factor;
  /// Where each statement named by `split_at` begins, in source order.
  std::vector<llvm::DebugLoc> SplitAt;
  /// Each has an ArrayMarker of the same name before the loop.
  std::vector<std::string> Arrays;
  bool OnHeap = false;
  /// Zero without an `align` clause.
  uint64_t Alignment = 0;
};

/// Tessera's properties in a loop's `llvm.loop` node.
struct LoopDirectives {
  /// The induction variable's name in the source, if it was recorded.
  std::string Counter;
  /// In the order of application: the one nearest to the loop is first.
  std::vector<Directive> Stack;
};

/// Fails on metadata that does not follow the format. `LoopID` may be null.
llvm::Expected<LoopDirectives> readDirectives(const llvm::MDNode *LoopID);

/// Binds a name in `pack array(...)` to a value, which metadata cannot do.
struct ArrayMarker {
  std::string Name;
  llvm::Value *Address = nullptr;
  /// Zero if `Address` points at the elements. Otherwise the size of the object
  /// at `Address`, which holds the elements or a pointer that leads to them.
  uint64_t ObjectSize = 0;
};

std::optional<ArrayMarker> readArrayMarker(const llvm::Instruction &I);

/// Inserts the call for `Marker` before `InsertBefore`, with its debug
/// location.
void writeArrayMarker(const ArrayMarker &Marker,
                      llvm::Instruction &InsertBefore);

bool hasDirectives(const llvm::Function &F);

/// Removes the markers and Tessera's part of each loop's metadata. The markers'
/// declaration stays until `SourceNames::erase`, so callers can loop over a
/// module.
void eraseDirectives(llvm::Function &F);

/// The name of the marker function, and of the attribute that holds the array's
/// name.
constexpr llvm::StringLiteral ArrayMarkerName = "tessera.array";

} // namespace tessera

#endif
