// Clang recomputes a complex product that yields NaN with a library call that
// returns both parts. A vector lane holds only one scalar.
#ifndef TESSERA_FIND_COMPLEXCALLS_H
#define TESSERA_FIND_COMPLEXCALLS_H

#include "llvm/Analysis/LoopInfo.h"

namespace tessera {

class ComplexCallSplitter {
public:
  ComplexCallSplitter() = default;
  ComplexCallSplitter(const ComplexCallSplitter &) = delete;
  ComplexCallSplitter &operator=(const ComplexCallSplitter &) = delete;
  /// Erases the generated functions that have no uses.
  ~ComplexCallSplitter();

  /// Replaces each such call in a loop with one pure call per part.
  void splitCalls(llvm::Function &F, const llvm::LoopInfo &LI);

private:
  llvm::Function *getOrCreatePartFunction(llvm::CallInst &Call,
                                          llvm::Instruction &Part,
                                          uint64_t PartIndex);

  llvm::DenseMap<std::pair<llvm::Function *, uint64_t>, llvm::Function *> Parts;
};

} // namespace tessera

#endif
