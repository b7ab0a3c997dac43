// A flat loop visits the points of a multi-dimensional space in row-major
// order. Its flat index is a mixed-radix number, whose digits are the
// coordinates.
#ifndef TESSERA_FIND_FLATLOOP_H
#define TESSERA_FIND_FLATLOOP_H

#include "polyhedral/find/NestGuard.h"

namespace tessera {

constexpr unsigned MaxDigitCount = 8;
/// A constant divisor below this does not add an outer loop by itself.
constexpr int64_t MinConstantDivisor = 8;

/// A constant times run-time integers, which the guard shows to be positive.
struct Product {
  int64_t Coefficient = 1;
  /// Sorted indices into `FlatLoopBuilder::Factors`.
  std::vector<unsigned> Factors;

  bool operator==(const Product &) const = default;
  Product operator*(const Product &Other) const;
  /// The part of this product that `Other` lacks: `*this / gcd(*this, Other)`.
  Product removeCommon(const Product &Other) const;
  bool divides(const Product &Other) const {
    return removeCommon(Other) == Product();
  }
};

/// An instruction whose value is `Offset` plus the number that the digits from
/// `Low` up to but not including `High` form. Digit 0 varies fastest.
struct Slice {
  llvm::Instruction *I = nullptr;
  unsigned Low = 0;
  unsigned High = 0;
  /// Null for zero.
  llvm::Value *Offset = nullptr;
  /// If set, it multiplies the number, and the result may wrap around. It
  /// counts bytes if `I` is a pointer.
  llvm::Value *Step = nullptr;
};

/// All values have one type, are defined before the nest, and are valid where
/// its guard holds.
struct FlatLoop {
  const llvm::Loop *L = nullptr;
  /// The radix of each digit but the last.
  llvm::SmallVector<llvm::Value *> Radices;
  /// The digit that each new loop sets, innermost first. Any other digit is
  /// zero, and the loop below it covers its range too.
  llvm::SmallVector<unsigned> LoopDigits;
  /// The trip count of each new loop but the outermost.
  llvm::SmallVector<llvm::Value *> Extents;
  /// The range of the flat index.
  llvm::Value *Begin = nullptr;
  llvm::Value *End = nullptr;
  /// The number of complete outermost iterations, if one box from index zero
  /// covers them. Otherwise null.
  llvm::Value *OuterExtent = nullptr;
  llvm::SmallVector<Slice> Slices;
  /// Invariants, each with an equal product of the extents.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>> Factorizations;
  /// The intermediate results that differ from the source's, because a digit is
  /// zero. Operands come first.
  llvm::SmallVector<llvm::Instruction *> ChangedByMerging;
};

inline bool isIndexType(const llvm::Type *T) {
  return T->isIntegerTy(32) || T->isIntegerTy(64);
}

/// A condition, and the value that it is known or required to have.
using Literal = std::pair<llvm::Value *, bool>;

/// Replaces a negated condition with its operand.
Literal stripNegations(Literal Test);
/// The value of the header's condition at which `L` exits.
Literal getExitTest(const llvm::Loop &L);
/// Whether the header phi `Phi` of `L` increases by 1 in each iteration.
bool isUnitCounter(const llvm::PHINode &Phi, const llvm::Loop &L);
/// Whether an address is computed from `V` by integer arithmetic.
bool isUsedInAddress(const llvm::Value &V);

/// If `Test` first holds when `Counter`, counting up from a non-negative value,
/// reaches an invariant, returns that invariant.
llvm::Value *matchUpperBound(Literal Test, llvm::Value *Counter,
                             NestGuard &Guard);

/// A counter that runs from `Start` up to but not including `Bound`.
struct CounterRange {
  llvm::PHINode *Phi = nullptr;
  llvm::Value *Start = nullptr;
  llvm::Value *Bound = nullptr;
};

/// The counter of the exit test of `L`, if its step is 1.
std::optional<CounterRange> matchCounter(const llvm::Loop &L, NestGuard &Guard);

/// Collects the description of one flat loop, and its conditions in the guard.
class FlatLoopBuilder {
public:
  FlatLoopBuilder(const llvm::Loop &L, NestGuard &Guard) : L(L), Guard(Guard) {}

  /// Splits the invariant `V` at its multiplications.
  Product factorize(llvm::Value *V);
  /// `V` as a single factor.
  Product addFactor(llvm::Value *V);
  llvm::Value *getFactor(unsigned Index) const { return Factors[Index]; }
  /// Requires that the only factor of `Multiple` that `Divisor` lacks is a
  /// multiple of the rest of `Divisor`. Later calls of `factorize` show that.
  /// Returns false if there is no such factor.
  bool assumeDivisible(const Product &Multiple, const Product &Divisor);
  /// The value of `P` in 64 bits, which may wrap around.
  llvm::Value *emitWrappingProduct(const Product &P);
  /// Notes that the flat index, or a part of it, has the type of `V`.
  void noteType(const llvm::Value &V);
  /// Makes `Counter` a slice, which equals its start at the flat index `Begin`.
  void addCounter(const CounterRange &Counter);
  /// Fails for an inner loop whose range may not be a single box.
  std::optional<FlatLoop> finish(bool IsRoot);

  const llvm::Loop &L;
  NestGuard &Guard;
  /// The weight of each digit in the flat index, starting with 1.
  llvm::SmallVector<Product> Strides;
  llvm::Value *Begin = nullptr;
  Product End;
  llvm::SmallVector<Slice> Slices;
  /// Further products that must be positive and must not overflow.
  llvm::SmallVector<Product> Divisors;
  /// The digits that share a loop with the digit below them.
  llvm::SmallVector<unsigned> MergedDigits;
  llvm::SmallVector<llvm::Instruction *> ChangedByMerging;

private:
  int64_t getMaxIndex() const;
  llvm::Value *emitProduct(const Product &P, llvm::Type *T);
  void requireNoOverflow(const Product &P);

  llvm::SmallVector<llvm::Value *> Factors;
  /// The factorizations that `assumeDivisible` has added.
  llvm::MapVector<llvm::Value *, Product> Definitions;
  bool Has32BitValue = false;
};

/// Each fills in `Builder` and returns true if the loop has its form.
/// @{
/// `Index` is divided, and takes the values from `Builder.Begin` to `End`.
bool matchDivisions(FlatLoopBuilder &Builder, llvm::Instruction &Index,
                    llvm::ArrayRef<llvm::Value *> EndFactors);
/// As in `if (++j == n) { j = 0; ++i; }`.
bool matchCarries(FlatLoopBuilder &Builder, const llvm::DominatorTree &DT);
/// @}

/// Merges the digits from `matchDivisions` that the body only recombines. At
/// most one loop of a nest may do so.
void mergeDigits(FlatLoopBuilder &Builder);

/// Matches `L`, which is the root of `Guard` if `IsRoot` and otherwise inside
/// it.
std::optional<FlatLoop> matchFlatLoop(const llvm::Loop &L, bool IsRoot,
                                      NestGuard &Guard,
                                      const llvm::DominatorTree &DT);

/// A loop over blocks and one over their threads, as in a GPU kernel's launch,
/// whose counters are only used in `block * size + thread`.
struct LaunchGrid {
  CounterRange Blocks;
  /// The inner loop, extended to the threads of all blocks.
  FlatLoop Threads;
  /// The branch that skips the threads past the end of the data, if any, and
  /// its successor for the others.
  llvm::BranchInst *RangeTest = nullptr;
  unsigned InRangeSuccessor = 0;
};

std::optional<LaunchGrid> matchLaunchGrid(const llvm::Loop &Root,
                                          NestGuard &Guard);

} // namespace tessera

#endif
