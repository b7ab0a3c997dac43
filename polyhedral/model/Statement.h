// A statement: a set of iterations, and what each of them computes.
#ifndef TESSERA_MODEL_STATEMENT_H
#define TESSERA_MODEL_STATEMENT_H

#include "polyhedral/support/Isl.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Alignment.h"

namespace llvm {
class Type;
class Value;
} // namespace llvm

namespace tessera {

using ArrayId = unsigned;
/// An index into a list of operations.
using OpId = unsigned;

/// Dot products of the elements packed in two 32-bit words. In `MixedBytes` the
/// first word's elements are unsigned and the second's are signed.
enum class DotKind : uint8_t {
  MixedBytes,
  SignedBytes,
  UnsignedBytes,
  SignedPairs,
  BFloatPairs
};

/// Packs the elements of consecutive reduction steps into one 32-bit word.
struct VnniPacking {
  llvm::Type *ElementType = nullptr;
  bool IsSigned = false;
  /// For each subscript, its increment from one packed element to the next.
  llvm::SmallVector<int64_t, 4> Steps;
  int64_t Count = 0;

  bool operator==(const VnniPacking &) const = default;
};

struct Access {
  ArrayId Array = 0;
  /// { [loop variables] -> subscript }, one for each dimension of the array.
  std::vector<isl::pw_aff> Subscripts;
  /// The number of consecutive values of the last subscript that the access
  /// covers.
  int64_t Width = 1;
  llvm::Align Alignment;
  /// The source text of the access.
  std::string Text;
  /// If set, a load yields a packed word that starts at `Subscripts`.
  std::optional<VnniPacking> Packing;
  /// Whether the subscripts do not identify the element, as they are relative
  /// to a pointer that depends on data.
  bool IsIndirect = false;

  bool involves(unsigned Dim) const;
  bool hasSamePattern(const Access &Other) const;
};

/// The statement of a register tile that stored the value that a load reads,
/// and the dependence distance.
struct CarriedValue {
  unsigned Writer = 0;
  int64_t StepDistance = 0;
  int64_t LaneDistance = 0;
};

/// Whether an operation may raise a floating-point exception.
enum class FloatExceptions : uint8_t {
  None,
  /// Not if an operand is a quiet NaN, which it then returns.
  NotOnQuietNaN,
  /// For example, an ordered comparison or a conversion to an integer.
  AlsoOnQuietNaN,
};

/// One operation of a statement.
struct Operation {
  enum KindType : uint8_t {
    /// `Source`, which is invariant in the nest.
    Invariant,
    /// `Function` of the loop variables, as an integer.
    Affine,
    /// Whether the loop variables lie in `Domain`.
    Test,
    /// The instruction `Source`, or else a bare `Opcode`, on `Operands`. A bare
    /// comparison tests for inequality.
    Compute,
    Load,
    /// Writes its one operand.
    Store,
    /// The first operand plus the `Product` of the other two.
    Dot,
    /// Passes `Pointer`, an indirect address or a row, to the alias check.
    Inspect,
    /// Runs the original loops unless its one operand is true, or its two are
    /// equal.
    Check,
  };

  KindType Kind = Invariant;
  /// Of the result, or of the stored value.
  llvm::Type *Type = nullptr;
  llvm::Value *Source = nullptr;
  unsigned Opcode = 0;
  DotKind Product = DotKind::MixedBytes;
  llvm::SmallVector<OpId, 3> Operands;
  std::optional<isl::pw_aff> Function;

  /// Set for loads and stores, and for a call with unknown side effects, which
  /// is modeled as a write.
  std::optional<Access> Element;
  /// Replaces the array's base: a row pointer, or a complete address.
  std::optional<OpId> Pointer;

  /// An operation that may trap or has a side effect executes only in this
  /// subset of the statement's domain, and only if `Predicate` is true.
  std::optional<isl::set> Domain;
  std::optional<OpId> Predicate;
  /// Whether a load must yield zero where it is masked off.
  bool PadsWithZeros = false;
  std::optional<CarriedValue> Carried;

  llvm::DebugLoc Location;

  bool writes() const { return Element && Kind != Load; }
  /// Whether executing it speculatively could be observable.
  bool needsGuard() const;
  FloatExceptions getFloatExceptions() const;
  /// Whether it has a side effect, and so is live even if its result is unused.
  bool hasEffect() const;
  /// Visits the operands, the pointer and the predicate.
  void forEachInput(llvm::function_ref<void(OpId &)> Visit);
  llvm::SmallVector<OpId> getInputs() const;
  /// A description for diagnostics, such as "'a[i][j]' on line 7".
  std::string describe() const;

  static Operation createInvariant(llvm::Value *Source);
  static Operation createCompute(unsigned Opcode, llvm::Type *Type,
                                 llvm::ArrayRef<OpId> Operands);
  static Operation createLoad(llvm::Type *Type, Access Element);
  static Operation createStore(llvm::Type *Type, Access Element, OpId Value);
};

struct Statement {
  /// { [loop variables] }
  isl::set Domain;
  /// Each operation follows its inputs. The last is the statement's effect.
  std::vector<Operation> Ops;

  /// The index of the statement that this one derives from, in the numbering
  /// that dependences use.
  unsigned Original = 0;
  /// { [loop variables] -> [that statement's loop variables] }
  std::optional<isl::multi_aff> ToOriginal;
  /// For each tiling that requested it, the iterations that lie in full tiles.
  std::vector<isl::set> CompleteTiles;
  /// Whether it is the part of a statement that was peeled at the row
  /// boundaries.
  bool IsBoundary = false;

  unsigned getDepth() const { return Domain.tuple_dim(); }
  const Operation &getEffect() const { return Ops.back(); }
  OpId addOperation(Operation Op);
  /// Orders statements of equal depth by their share of the work.
  std::tuple<bool, bool, size_t> getWeight() const;

  /// The iterations in which `Op` may execute.
  isl::set getDomain(const Operation &Op) const;
  /// { [loop variables] -> [subscripts] }
  isl::map getAccessRelation(const Operation &Op) const;
  /// Whether the value of `Op` may depend on loop variable `Dim`.
  bool varies(OpId Op, unsigned Dim) const;
  /// The result of `varies` for every operation.
  std::vector<bool> computeVaryingOps(unsigned Dim) const;

  /// The last operation in the chain of arithmetic whose only non-invariant
  /// input is `Load`, such as a scaling or a conversion. `Load` itself if there
  /// is none.
  OpId findLastUnaryUser(OpId Load) const;
  /// Rewrites the statement in new loop variables. `Old` maps them to the old
  /// ones.
  void substitute(const isl::multi_aff &Old);
  /// The backward slice of `Op`, as a statement with the same domain and `Op`
  /// last.
  Statement extractSlice(OpId Op) const;
  /// Removes the operations that the effect does not depend on.
  void removeDeadOperations() { *this = extractSlice(Ops.size() - 1); }
};

} // namespace tessera

#endif
