// Math functions in vectors, with the bits of the GNU C library. Each result is
// computed with extra precision, together with a bound on the library's error
// before its final rounding. Where all values within that bound round to one
// number, the library returns that number. The other lanes are uncertain.
#ifndef TESSERA_GENERATE_VECTORMATH_H
#define TESSERA_GENERATE_VECTORMATH_H

#include "polyhedral/target/MathFunctions.h"
#include "llvm/IR/IRBuilder.h"

namespace tessera {

struct Approximation {
  llvm::Value *Result = nullptr;
  /// The lanes that must call the library. They include all that set `errno`.
  llvm::Value *IsUncertain = nullptr;
  /// If set, the further lanes whose `Result` is zero after an underflow. One
  /// call for all of them sets `errno` and the status flags.
  llvm::Value *Underflows = nullptr;
};

/// `Arguments` are vectors. Raises no exception but the inexact and underflow
/// ones, and for a square root those of the library.
Approximation emitApproximation(llvm::IRBuilderBase &B,
                                const llvm::CallInst &Call,
                                llvm::ArrayRef<llvm::Value *> Arguments);

/// Whether the approximation is valid only if `createLibraryTest` passes.
bool dependsOnLibrary(const llvm::CallInst &Call);

/// Creates a function for `Caller` that returns whether rounding is to nearest,
/// and the program's library has the algorithm whose error bounds are known.
llvm::Function *createLibraryTest(const llvm::CallInst &Call,
                                  llvm::Function &Caller);

} // namespace tessera

#endif
