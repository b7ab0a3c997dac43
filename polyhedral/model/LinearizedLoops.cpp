// Splits a loop such as `for (i = 0; i < h * w; i++) u[i] = next[i]` into one
// loop for each dimension that the nest's other accesses imply for those
// arrays. Otherwise its subscript would exceed the row length and fail the
// run-time check.
#include "polyhedral/model/PredicatedBody.h"

using namespace llvm;

namespace tessera {
namespace {

/// The distance from one row of an array to the next.
struct RowStride {
  ArrayId Array = 0;
  /// In bytes, as it occurs in the accesses: a symbol represents the row
  /// length.
  Polynomial SymbolicBytes;
  /// In iterations of the linearized loop.
  Polynomial Steps;
};

class LoopDelinearizer {
public:
  LoopDelinearizer(PredicatedBody &T, ModelContext &C,
                   const LinearizedLoop &Linearized);
  /// Returns whether it split the loop.
  bool run();
  void requireWithinRow() const;

private:
  const Access &getAccess(const LinearizedAccess &A) const {
    return *T.Ops[A.Op].Element;
  }
  int64_t getByteStride(const LinearizedAccess &A) const {
    return A.Offset.getCoefficient(Variable.terms().begin()->first);
  }
  std::vector<RowStride> collectStrides() const;
  bool isSplittable() const;
  void split(ArrayRef<Polynomial> Steps, ArrayRef<RowStride> Strides);

  PredicatedBody &T;
  ModelContext &C;
  unsigned Index;
  Polynomial Count;
  isl::set Iterations;
  unsigned Depth;
  Polynomial Variable;
  /// The operations and accesses in the loop.
  std::vector<OpId> Ops;
  std::vector<LinearizedAccess *> Accesses;
};

} // namespace

std::optional<isl::set> appendCountedDim(const Polynomial &Count,
                                         const isl::set &Outer, Symbols &Syms) {
  unsigned Dims = Outer.tuple_dim() + 1;
  std::optional<isl::pw_aff> End = Syms.toIsl(Count, Dims);
  if (!End)
    return std::nullopt;
  isl::pw_aff Variable = *Syms.toIsl(Symbols::getLoopVariable(Dims - 1), Dims);
  return appendDims(Outer, Dims)
      .intersect(Variable.ge_set(*Syms.toIsl(0, Dims)))
      .intersect(Variable.lt_set(*End));
}

LoopDelinearizer::LoopDelinearizer(PredicatedBody &T, ModelContext &C,
                                   const LinearizedLoop &Linearized)
    : T(T), C(C), Index(Linearized.Loop),
      Count(C.Syms.expandDefinitions(Linearized.Count)),
      Iterations(*T.Loops[Index].Iterations), Depth(Iterations.tuple_dim() - 1),
      Variable(Symbols::getLoopVariable(Depth)) {
  for (auto [Op, ExecContext] : enumerate(T.Contexts))
    if (is_contained(ExecContext.Loops, Index))
      Ops.push_back(Op);
  for (LinearizedAccess &A : T.Accesses)
    if (is_contained(Ops, A.Op))
      Accesses.push_back(&A);
}

/// The row strides of the arrays that the loop traverses, in ascending order.
std::vector<RowStride> LoopDelinearizer::collectStrides() const {
  std::vector<RowStride> Result;
  for (const LinearizedAccess *LoopAccess : Accesses)
    for (const LinearizedAccess &A : T.Accesses) {
      if (getAccess(A).Array != getAccess(*LoopAccess).Array ||
          getByteStride(*LoopAccess) <= 0)
        continue;
      for (const auto &[Factors, Coefficient] : A.Offset.terms()) {
        if (!Symbols::varies(Factors) || Factors.size() == 1)
          continue;
        Polynomial SymbolicBytes = Polynomial::createTerm(
            {Factors.begin(), Factors.end() - 1}, std::abs(Coefficient));
        Polynomial Steps = C.Syms.expandDefinitions(SymbolicBytes)
                               .divideExactly(getByteStride(*LoopAccess))
                               .value_or(0);
        if (Steps != 0)
          Result.push_back({getAccess(A).Array, SymbolicBytes, Steps});
      }
    }
  std::ranges::stable_sort(Result, {}, [](const RowStride &S) {
    auto [Factors, Coefficient] = S.Steps.getLeadingTerm();
    return std::pair(Factors.size(), Coefficient);
  });
  return Result;
}

/// Whether the loop variable is used only for strided array accesses.
bool LoopDelinearizer::isSplittable() const {
  DenseSet<OpId> Needed;
  for (OpId Id : reverse(Ops)) {
    const Operation &Op = T.Ops[Id];
    if (!Op.hasEffect() && !Op.Element && !Needed.contains(Id))
      continue;
    Needed.insert_range(Op.getInputs());
    if (Op.Function || Op.Kind == Operation::Test ||
        !Iterations.is_subset(T.Contexts[Id].Domain))
      return false;
  }
  return all_of(Accesses, [&](const LinearizedAccess *A) {
    std::optional<OpId> Row = T.Ops[A->Op].Pointer;
    return C.Syms.getDepth(A->Offset - Variable * getByteStride(*A)) <= Depth &&
           (!Row || !is_contained(Ops, *Row));
  });
}

/// `Steps` holds the linearized iterations per iteration of each new loop,
/// outermost first.
void LoopDelinearizer::split(ArrayRef<Polynomial> Steps,
                             ArrayRef<RowStride> Strides) {
  ExecutionContext ExecContext{projectOntoPrefix(Iterations, Depth),
                               T.Contexts[Ops.front()].Loops};
  ExecContext.Loops.pop_back();
  Polynomial Remaining = Count;
  for (auto [Level, Step] : enumerate(Steps)) {
    Polynomial Length = *Remaining.divideExactly(Step);
    std::optional<isl::set> InnerDomain =
        appendCountedDim(Length, ExecContext.Domain, C.Syms);
    // Two negative lengths have a positive product.
    WrapPredicates IsPositive{{Length, 1, std::nullopt}};
    if (!InnerDomain || !C.Assumed.assume(IsPositive, ExecContext.Domain))
      throwRejection("the loop" + formatLine(T.Loops[Index].Location) +
                     " has a subscript that cannot be delinearized");
    ExecContext.Domain = *InnerDomain;
    Remaining = Step;
    ExecContext.Loops.push_back(Level + 1 < Steps.size() ? T.Loops.size()
                                                         : Index);
    if (Level + 1 < Steps.size()) {
      Loop Outer = C.N.createLoop(T.Loops[Index].Name + "_row");
      Outer.Location = T.Loops[Index].Location;
      T.Loops.push_back(std::move(Outer));
    }
    T.Loops[ExecContext.Loops.back()].Iterations = ExecContext.Domain;
  }

  for (LinearizedAccess *A : Accesses) {
    int64_t Bytes = getByteStride(*A);
    A->Offset = A->Offset - Variable * Bytes;
    for (auto [Level, Step] : enumerate(Steps)) {
      Polynomial SymbolicBytes =
          Step == 1 ? Bytes : C.Syms.getNamedSymbol(Step) * Bytes;
      for (const RowStride &S : Strides)
        if (S.Array == getAccess(*A).Array &&
            C.Syms.expandDefinitions(S.SymbolicBytes) == Step * Bytes)
          SymbolicBytes = S.SymbolicBytes;
      A->Offset =
          A->Offset + SymbolicBytes * Symbols::getLoopVariable(Depth + Level);
    }
  }
  for (OpId Id : Ops) {
    T.Contexts[Id] = ExecContext;
    Operation &Op = T.Ops[Id];
    if (Op.Domain)
      Op.Domain = ExecContext.Domain;
    if (Op.Element)
      for (isl::pw_aff &Subscript : Op.Element->Subscripts)
        Subscript = appendDims(Subscript, ExecContext.Loops.size());
  }
}

bool LoopDelinearizer::run() {
  std::vector<RowStride> Strides = collectStrides();
  std::vector<Polynomial> Steps{1};
  for (const RowStride &S : Strides)
    if (S.Steps.divideExactly(Steps.front()).value_or(1) != 1 &&
        Count.divideExactly(S.Steps).value_or(1) != 1)
      Steps.insert(Steps.begin(), S.Steps);
  if (Count == 0 || Steps.size() == 1 || !isSplittable())
    return false;
  split(Steps, Strides);
  return true;
}

/// Rejects a loop that still spans rows: its kernel would never execute, and
/// inner nests may still be profitable.
void LoopDelinearizer::requireWithinRow() const {
  if (Count != 0 && any_of(collectStrides(), [&](const RowStride &S) {
        size_t Degree = S.Steps.getLeadingTerm().first.size();
        return C.N.Arrays[S.Array].Written && Degree > 0 &&
               Degree < Count.getLeadingTerm().first.size();
      }))
    throwRejection("the loop" + formatLine(T.Loops[Index].Location) +
                       " has a subscript that cannot be delinearized",
                   "write a loop for each dimension");
}

void delinearizeLoops(PredicatedBody &T, ModelContext &Context) {
  // A split adds rows to arrays that other linearized loops may access.
  while (
      std::erase_if(T.LinearizedLoops, [&](const LinearizedLoop &Linearized) {
        return LoopDelinearizer(T, Context, Linearized).run();
      }))
    ;
  for (const LinearizedLoop &Linearized : T.LinearizedLoops)
    LoopDelinearizer(T, Context, Linearized).requireWithinRow();
}

} // namespace tessera
