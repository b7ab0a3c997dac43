// The object whose address identifies a packed array.
#ifndef TESSERA_CLANG_EXT_NESTS_PACKEDOBJECT_H
#define TESSERA_CLANG_EXT_NESTS_PACKEDOBJECT_H

#include <cstdint>
#include <optional>

namespace clang {
class ASTContext;
class Expr;
} // namespace clang

namespace tessera {

struct PackedObject {
  /// Its address can be computed even if the loop never runs and its pointers
  /// are null.
  clang::Expr *Object = nullptr;
  /// As in `ArrayMarker`.
  uint64_t Size = 0;
};

/// Returns `Array` itself if possible, else the last safe object on its access
/// path. Empty unless `Array` is a variable followed only by `.`, `->` and `*`.
std::optional<PackedObject> findPackedObject(clang::Expr *Array,
                                             clang::ASTContext &Context);

} // namespace tessera

#endif
