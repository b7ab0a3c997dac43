// A loop nest as a tree of loops and statements. The model describes the source
// this way, and transformations rewrite the tree into a plan.
#ifndef TESSERA_MODEL_NEST_H
#define TESSERA_MODEL_NEST_H

#include "polyhedral/directives/Directive.h"
#include "polyhedral/model/Polynomial.h"
#include "polyhedral/model/Statement.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/MapVector.h"
#include <variant>

namespace llvm {
class DataLayout;
class raw_ostream;
} // namespace llvm

namespace tessera {

/// An integer that is invariant in the nest.
struct Parameter {
  /// What the parameter takes from `Source`.
  enum PropertyKind : uint8_t {
    Identity,
    /// The bits of an address that are in `Mask`.
    LowBits,
    /// The bytes from an address to the end of its object, as far as LLVM
    /// knows.
    ObjectSize,
  };

  std::string Name;
  /// An integer or a pointer. If null, `Definition` gives the value.
  llvm::Value *Source = nullptr;
  bool Unsigned = false;
  /// A polynomial in earlier parameters.
  Polynomial Definition;
  PropertyKind Property = Identity;
  int64_t Mask = 0;
  /// Divides `Definition`, rounding down.
  int64_t Divisor = 1;
};

/// Parameters in bounds and subscripts must be smaller than this, which leaves
/// headroom for 64-bit arithmetic on them.
constexpr int64_t MaxParameterMagnitude = int64_t{1} << 48;

struct Array {
  enum KindType : uint8_t {
    /// The program's memory, at `Base`.
    Memory,
    /// Rows accessed through the pointers in `PointerArray`. The first
    /// subscript indexes that array.
    Jagged,
    /// Memory of the object `Base` that one load reads. Its subscripts are
    /// relative to a pointer that depends on data.
    Indirect,
    /// All memory, in a nest with the conservative memory model.
    Unknown,
    /// A scalar, expanded to one element for each iteration of its enclosing
    /// loops.
    Scalar,
    /// The value `Base`, which is used after the nest.
    LiveOut,
    /// Storage that the kernel allocates, sized to the footprint of its
    /// accesses.
    Buffer,
    /// One value for each point of a register tile.
    Registers,
  };

  KindType Kind = Memory;
  std::string Name;
  llvm::Value *Base = nullptr;
  /// The byte offset of element zero from `Base`, or from the row pointer.
  int64_t Offset = 0;
  /// In bytes. Only for program memory.
  std::vector<Polynomial> Strides;
  /// The size of the widest access.
  int64_t ElementBytes = 0;
  ArrayId PointerArray = 0;
  bool Written = false;
  /// Whether its elements are pointers that the nest dereferences. Other fields
  /// of the same structs are another array.
  bool HoldsRowPointers = false;
  /// Whether a scalar receives the exit value of an inner loop's induction
  /// variable.
  bool HoldsExitValue = false;

  /// Only for storage that the kernel allocates.
  llvm::Type *ElementType = nullptr;
  uint64_t Alignment = 0;
  bool OnHeap = false;
  bool IsPacked = false;
  /// Whether the buffer is initialized up to whole register tiles.
  bool IsPadded = false;
  /// Whether a `pack` directive requested the buffer, and so determined its
  /// size.
  bool IsRequested = false;
  /// Whether AMX instructions update these registers.
  bool InAMXTiles = false;
  bool PerThread = false;
  /// The number of loops that enclose the live range of its contents.
  unsigned ScopeDepth = 0;

  /// The name in quotes, or "an array" if it has none.
  std::string describe() const {
    return Name.empty() ? "an array" : "'" + Name + "'";
  }
  bool isProgramMemory() const { return Kind <= Unknown; }
  /// The byte stride of `Element`, an access to program memory, along loop
  /// variable `Dim`, if the stride is uniform.
  std::optional<Polynomial> getByteStride(const Access &Element,
                                          unsigned Dim) const;
};

/// A request to copy an array into a buffer just before a loop.
struct PackRequest {
  /// The planner uses all but `AllAccesses`. They skip what cannot be copied.
  enum SelectionKind : uint8_t {
    AllAccesses,
    /// The read-only access patterns.
    Operands,
    /// The read-only patterns that vary along a register tile's vector loop.
    VectorOperands,
    /// All patterns that vary along the vector loop, in one buffer with that
    /// dimension innermost.
    Transposed,
  };

  ArrayId Array = 0;
  /// Whether the copy may move to the loop level with the most reuse.
  bool Movable = false;
  bool OnHeap = false;
  uint64_t Alignment = 0;
  SelectionKind Selection = AllAccesses;
  /// The directive that made the request, if any.
  const Directive *SourceDirective = nullptr;
};

/// How the iterations of a parallel loop are assigned to threads.
enum class ParallelSchedule : uint8_t {
  Block,
  /// Round-robin, for iterations with unequal work.
  Cyclic,
  /// Round-robin, and each iteration of the single inner loop waits until the
  /// previous thread has reached that iteration.
  DoAcross,
};

struct Node;
using Body = std::vector<Node>;

struct Loop {
  enum KindType : uint8_t {
    Sequential,
    Unrolled,
    Parallel,
    /// Point loops of a register tile, each around one statement or the next
    /// point loop. Their iterations execute simultaneously.
    UnrollAndJam,
    Vector,
    /// Reduction steps that a single AMX instruction executes.
    MatrixReduction,
    /// Unrolled steps of a recurrence, which forward their results in
    /// registers.
    WavefrontStep,
  };

  /// Identifies the loop across transformations of the tree.
  unsigned Id = 0;
  /// Shared by loops over the same iteration dimension, such as the parts of a
  /// split loop.
  unsigned DimensionId = 0;
  std::string Name;
  KindType Kind = Sequential;
  /// A loop inside a tile iterates over at most 0 to `Extent - 1`. Otherwise
  /// zero.
  int64_t Extent = 0;
  /// For a `Vector` loop: the number of elements in one vector.
  int64_t VectorWidth = 0;
  ParallelSchedule Schedule = ParallelSchedule::Block;
  /// Whether it iterates over tiles.
  bool IsFloor = false;
  /// Whether each iteration is a possible start index for the vectors of its
  /// register tile. Any subset of the iterations that covers the row is valid.
  bool HasOverlappedTail = false;
  /// Whether the body is one register tile.
  bool HoldsRegisterTile = false;
  /// { [loop variables] }, including iterations in which no statement executes.
  /// Absent if the loop has only the iterations of its body.
  std::optional<isl::set> Iterations;
  std::vector<PackRequest> Packs;
  llvm::DebugLoc Location;
  /// The source's `llvm.loop` node, with its directives and Clang's hints.
  llvm::MDNode *Metadata = nullptr;
  Body Children;

  bool isPoint() const { return Kind >= UnrollAndJam; }
  bool isInnermost() const;
};

struct Node {
  std::variant<Loop, Statement> Content;

  Node(Loop L) : Content(std::move(L)) {}
  Node(Statement S) : Content(std::move(S)) {}
  Loop *getLoop() { return std::get_if<Loop>(&Content); }
  const Loop *getLoop() const { return std::get_if<Loop>(&Content); }
  Statement *getStatement() { return std::get_if<Statement>(&Content); }
  const Statement *getStatement() const {
    return std::get_if<Statement>(&Content);
  }
};

/// A range that a polynomial must stay in, so that narrow arithmetic does not
/// wrap or a check of the source passes: the sum of `Strides` times
/// `Subscripts` is between `Low` and `High` in `Domain`.
struct NoWrapAssumption {
  isl::set Domain;
  std::vector<Polynomial> Strides;
  std::vector<isl::pw_aff> Subscripts;
  int64_t Low = 0;
  int64_t High = 0;
};

struct PathCondition {
  llvm::Value *Condition = nullptr;
  bool IfTrue = true;
};

/// A load or a division in the nest that is evaluated once, before it.
struct HoistedInstruction {
  llvm::Instruction *Source = nullptr;
  /// The parameter values for which the source is guaranteed to execute it.
  isl::set Guard;
  /// If its execution is data-dependent: the branch conditions that must also
  /// hold in the first iteration.
  std::vector<PathCondition> PathConditions;
  /// How many of the nest's `NoWrapAssumptions` must hold first, as they stand
  /// for checks that precede it in the source.
  size_t AssumptionCount = 0;
};

struct Nest {
  const llvm::DataLayout *Layout = nullptr;
  Body Root;
  std::vector<Array> Arrays;
  std::vector<Parameter> Parameters;

  /// The parameter values for which the tree is equivalent to the source.
  /// Checked at run time, as are `NoWrapAssumptions`, array shapes and
  /// aliasing.
  isl::set Assumed;
  std::vector<NoWrapAssumption> NoWrapAssumptions;
  /// Statements that set a flag if the data violates a speculated predicate.
  /// They execute after the alias check and before the tree.
  std::vector<Statement> SpeculatedPredicates;
  /// Visits, in source order, the written rows that may alias a hoisted load.
  /// Until they are checked, the extents of the pointer arrays may be stale.
  Body RowInspector;
  /// Evaluates, in source order, the source's checks that depend on data.
  Body CheckInspector;
  /// In the order of evaluation.
  std::vector<HoistedInstruction> Hoists;
  /// Maps each invariant instruction in the nest to the first equivalent one.
  llvm::DenseMap<llvm::Value *, llvm::Value *> Leaders;

  /// If set, the reason why all memory is one `Unknown` array.
  std::optional<RejectReason> ConservativeMemoryReason;
  /// The lengths of rows that count as invariant. A check compares each with
  /// its value in the first iteration.
  llvm::SmallPtrSet<const llvm::Value *, 2> UniformLengths;
  /// Whether the source has a check or an index that keeps LLVM from
  /// vectorizing it.
  bool PreventsLoopVectorizer = false;
  /// Whether the body declares a local array, which threads would share.
  bool HasLocalArrays = false;
  /// Whether the result of a call may depend on the calling thread.
  bool HasThreadDependentCall = false;
  /// Whether a call may write `errno`, which the arrays must then not alias.
  bool SetsErrno = false;
  /// Whether the order that the directives specify defines the semantics. Then
  /// only a loop's own induction variable keeps the value that it has in source
  /// order.
  bool Unchecked = false;
  unsigned LoopCount = 0;
  /// The number of distinct divisions and remainders in bounds, conditions and
  /// subscripts.
  unsigned DivisionCount = 0;

  isl::space getSpace(unsigned Dims) const {
    return makeSetSpace(Assumed.space(), Dims);
  }
  ArrayId addArray(Array A);
  /// Creates a loop with a fresh `Id` and `DimensionId`.
  Loop createLoop(std::string Name);
};

/// A statement with its enclosing loops, outermost first.
template <typename LoopType, typename StatementType> struct BasicStatementPath {
  StatementType *Stmt;
  llvm::SmallVector<LoopType *, 8> Loops;
};
using StatementPath = BasicStatementPath<Loop, Statement>;
using ConstStatementPath = BasicStatementPath<const Loop, const Statement>;

/// In program order. The paths start inside `Nodes`.
std::vector<StatementPath> collectStatements(Body &Nodes);
std::vector<ConstStatementPath> collectStatements(llvm::ArrayRef<Node> Nodes);

/// The number of loops that enclose both `A` and `B`.
template <typename PlacedType>
unsigned getCommonDepth(const PlacedType &A, const PlacedType &B) {
  return std::ranges::mismatch(A.Loops, B.Loops).in1 - A.Loops.begin();
}

/// The most deeply nested statement in `Root`. Ties go to the greatest weight.
StatementPath findDeepestStatement(Loop &Root);

/// The statements in `Root`, with paths that start at `Root`.
std::vector<StatementPath> collectStatementsUnder(Loop &Root);

/// The position of a loop in the tree. Invalidated when the tree changes.
struct LoopCursor {
  Body *Siblings = nullptr;
  unsigned Index = 0;
  llvm::SmallVector<Loop *, 8> OuterLoops;

  Loop &getLoop() const { return *(*Siblings)[Index].getLoop(); }
  Node &getNode() const { return (*Siblings)[Index]; }
  unsigned getDepth() const { return OuterLoops.size(); }
};

/// All loops in `Nodes`, in preorder.
std::vector<LoopCursor> collectLoops(Body &Nodes);
LoopCursor findLoop(Nest &N, unsigned Id);

/// { [loop variables] } for `L`, which has `Depth` enclosing loops.
isl::set getIterations(const Loop &L, unsigned Depth);

/// Removes statements with empty domains, and loops with empty bodies.
void removeEmptyNodes(Body &Nodes);

/// Gives every set the parameters of `N.Assumed`, which isl then need not
/// reorder, and simplifies it under those assumptions.
void alignParameters(Nest &N);

void print(const Nest &N, llvm::raw_ostream &Out);

} // namespace tessera

#endif
