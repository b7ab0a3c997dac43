// Applies the edits that one directive asks for to a `LoopForest`.
#ifndef TESSERA_CLANG_EXT_NESTS_LOOPTREEEDITOR_H
#define TESSERA_CLANG_EXT_NESTS_LOOPTREEEDITOR_H

#include "clang-ext/nests/WrittenNames.h"
#include "polyhedral/directives/LoopEditor.h"

namespace tessera {

class LoopTreeEditor : public LoopEditor {
public:
  /// `Roots` and `LaterLoops` are as for `checkDirective`.
  LoopTreeEditor(WrittenDirective &D, LoopForest &Roots, LoopForest &LaterLoops,
                 WrittenNames &Names, const clang::SourceManager &Sources)
      : D(D), Roots(Roots), LaterLoops(LaterLoops), Names(Names),
        Sources(Sources) {}

  /// The loops of `Roots`, and then those of `LaterLoops`.
  LoopList collectAllLoops();
  LoopNode &getLoop(unsigned Id) { return findLoopById(collectAllLoops(), Id); }
  /// The body as the earlier directives have left it: each part of a split loop
  /// is a statement, and a fused loop is one.
  std::vector<clang::SourceRange> collectStatements(const LoopNode &Loop) const;

  LoopOutline getOutline() override;
  LoopIdList tile(llvm::ArrayRef<unsigned> Band,
                  llvm::ArrayRef<int64_t> Sizes) override;
  void tileAutomatically(unsigned Id) override;
  void interchange(llvm::ArrayRef<unsigned> OldOrder,
                   llvm::ArrayRef<unsigned> NewOrder) override;
  unsigned unroll(unsigned Id) override { return Id; }
  void skew(unsigned Outer, unsigned Inner) override {}
  void fuse(llvm::ArrayRef<unsigned> Loops) override;
  /// The arguments of `split_at` must be sorted and have their `Statement`.
  std::map<unsigned, unsigned> distribute(unsigned Id) override;
  void updateLoops(llvm::ArrayRef<unsigned> Loops) override {}
  LoopIdList renameLoop(unsigned Id, const std::string &) override {
    return {Id};
  }

private:
  bool isBefore(clang::SourceLocation A, clang::SourceLocation B) const;

  WrittenDirective &D;
  LoopForest &Roots;
  LoopForest &LaterLoops;
  WrittenNames &Names;
  const clang::SourceManager &Sources;
};

} // namespace tessera

#endif
