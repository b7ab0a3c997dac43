// The keys and limits of the metadata, shared by its writer and its reader.
// docs/metadata.md has the format.
#ifndef TESSERA_DIRECTIVES_FORMAT_H
#define TESSERA_DIRECTIVES_FORMAT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>

namespace llvm {
class BasicBlock;
class Function;
class MDNode;
class Metadata;
} // namespace llvm

namespace tessera {

namespace property {
constexpr llvm::StringLiteral Prefix = "tessera.";
constexpr llvm::StringLiteral Counter = "tessera.counter";
constexpr llvm::StringLiteral Directive = "tessera.directive";
} // namespace property

namespace field {
constexpr llvm::StringLiteral Location = "location";
constexpr llvm::StringLiteral Unchecked = "unchecked";
constexpr llvm::StringLiteral Loops = "loops";
constexpr llvm::StringLiteral Ids = "ids";
constexpr llvm::StringLiteral TileIds = "tile_ids";
constexpr llvm::StringLiteral Sizes = "sizes";
constexpr llvm::StringLiteral Permutation = "permutation";
constexpr llvm::StringLiteral Factor = "factor";
constexpr llvm::StringLiteral SplitAt = "split_at";
constexpr llvm::StringLiteral Arrays = "arrays";
constexpr llvm::StringLiteral Heap = "heap";
constexpr llvm::StringLiteral Align = "align";
} // namespace field

namespace limit {
constexpr int64_t TileSize = INT32_MAX;
constexpr int64_t Factor = 1024;
constexpr int64_t Alignment = 4096;
constexpr unsigned DirectivesOnLoop = 32;
constexpr unsigned ClauseArguments = 32;
} // namespace limit

/// The string that a tuple such as `!{!"sizes", i64 8}` starts with, if any.
llvm::StringRef getTupleKey(const llvm::Metadata *Tuple);

/// The `llvm.loop` node on the block's terminator, or null.
llvm::MDNode *getLoopID(const llvm::BasicBlock &Block);

/// Returns `LoopID` with `Added` and without the properties that match
/// `ShouldDrop`, also in its follow-up lists. Returns null if no property
/// remains.
llvm::MDNode *
editLoopID(llvm::MDNode *LoopID,
           llvm::function_ref<bool(const llvm::Metadata *)> ShouldDrop,
           llvm::ArrayRef<llvm::Metadata *> Added);

/// Applies `editLoopID` to each loop of `F` that has something to drop.
void dropLoopProperties(
    llvm::Function &F,
    llvm::function_ref<bool(const llvm::Metadata *)> ShouldDrop);

} // namespace tessera

#endif
