// The math functions that have vector forms, on the targets whose C library is
// known.
#ifndef TESSERA_TARGET_MATHFUNCTIONS_H
#define TESSERA_TARGET_MATHFUNCTIONS_H

#include "polyhedral/target/Machine.h"
#include "llvm/IR/Instructions.h"

namespace tessera {

enum class MathKind : uint8_t { Expf, Logf, Powf, Sinf, Cosf, Exp, Log };

struct MathFunction {
  /// An argument that the GNU C library rounds incorrectly, and its result. A
  /// function of two arguments gets it for both.
  struct Probe {
    double Argument;
    double Expected;
  };

  llvm::StringLiteral Name;
  MathKind Kind;
  /// For eight lanes with AVX-512, with their share of library calls.
  double Cycles;
  std::array<Probe, 2> Probes;
};

const MathFunction *findMathFunction(const llvm::CallInst &Call);

/// Whether generate/VectorMath.cpp computes `Call`. It does square roots too.
bool hasApproximation(const llvm::CallInst &Call, const Machine &Target);

/// The lanes of the function that `-fveclib` gives for `Call`, if it has one of
/// at most `Width`, and otherwise 0.
unsigned getVectorLibraryWidth(const llvm::CallInst &Call, unsigned Width,
                               const Machine &Target);

/// The cycles of an inexact `Call` on `Width` lanes, if it has a vector form.
std::optional<double> estimateVectorMathCycles(const llvm::CallInst &Call,
                                               unsigned Width,
                                               const Machine &Target);

} // namespace tessera

#endif
