// Columns for the middle-end under -gno-column-info. Source names and
// `split_at` identify an instruction by its line and column.
#ifndef TESSERA_CLANG_EXT_LOWERING_COLUMNS_H
#define TESSERA_CLANG_EXT_LOWERING_COLUMNS_H

#include "clang/Basic/CodeGenOptions.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tessera {

/// Enables `requestColumns` for the module that is about to be generated.
void allowTemporaryColumns(clang::CodeGenOptions &CodeGen);
/// Whether `requestColumns` would have an effect.
bool lacksColumns();
/// Makes Clang put columns on the IR that it generates from now on. Only
/// directives request them, so all other modules are exactly Clang's.
void requestColumns();
/// Restores the option, and marks `M` if it has requested columns.
void markColumnsTemporary(llvm::Module &M);
/// Sets the column of each location in a marked module to 0.
void dropTemporaryColumns(llvm::Module &M);

} // namespace tessera

#endif
