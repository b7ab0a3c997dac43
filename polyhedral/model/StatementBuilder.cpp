// Partitions a PredicatedBody into statements with one side effect each. A
// value is rematerialized in the statement that uses it if that gives the same
// result at negligible cost, and is passed through a scalar otherwise.
#include "polyhedral/model/PredicatedBody.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/support/PostOrder.h"
#include "llvm/IR/IntrinsicInst.h"
#include <set>

using namespace llvm;

namespace tessera {
namespace {

class StatementBuilder {
public:
  StatementBuilder(PredicatedBody &T, Nest &N) : T(T), N(N) {}
  void run();

private:
  bool isOverwritten(OpId Load, OpId Root) const;
  bool needsScalar(OpId Op, const std::set<OpId> &Users) const;
  bool canMergeIntoUser(OpId Op, const std::set<OpId> &Users) const;
  void selectRoots();
  OpId copyOperation(OpId Op, Statement &S, const DenseMap<OpId, OpId> &Copies);
  OpId loadScalar(OpId Op, Statement &S);
  Statement buildStatement(OpId Root);
  unsigned getDepth(OpId Op) const { return T.Contexts[Op].Loops.size(); }

  PredicatedBody &T;
  Nest &N;
  std::set<OpId> Roots;
  /// The scalars that hold the results of roots.
  DenseMap<OpId, ArrayId> ResultScalars;
  /// Whether each operation does arithmetic on loaded values.
  std::vector<bool> IsDataArithmetic;
};

} // namespace

bool StatementBuilder::isOverwritten(OpId Load, OpId Root) const {
  ArrayRef<unsigned> Outer = T.Contexts[Load].Loops;
  ArrayRef<unsigned> Inner = T.Contexts[Root].Loops;
  unsigned Depth = Outer.size();
  auto GetAccessRelation = [&](OpId Op) {
    return Statement{T.Contexts[Op].Domain}.getAccessRelation(T.Ops[Op]);
  };
  for (OpId Op = Load + 1; Op < T.Ops.size(); ++Op) {
    // In an inner loop, a store after `Root` precedes the next iteration of
    // `Root`.
    if (Op >= Root && (Inner.size() <= Depth || getDepth(Op) <= Depth ||
                       T.Contexts[Op].Loops[Depth] != Inner[Depth]))
      break;
    const Operation &Store = T.Ops[Op];
    if (Store.writes() && Store.Element->Array == T.Ops[Load].Element->Array &&
        !restrictToEqualPrefix(GetAccessRelation(Load).apply_range(
                                   GetAccessRelation(Op).reverse()),
                               Depth)
             .is_empty())
      return true;
  }
  return false;
}

bool StatementBuilder::needsScalar(OpId Op, const std::set<OpId> &Users) const {
  const Operation &Current = T.Ops[Op];
  if (Current.Kind == Operation::Load)
    return any_of(Users, [&](OpId Root) { return isOverwritten(Op, Root); });
  if (!IsDataArithmetic[Op] || Current.Type->isAggregateType() ||
      Current.Type->isPointerTy())
    return false;
  bool IsExpensive = Current.needsGuard() ||
                     Current.Opcode == Instruction::FDiv ||
                     Current.Opcode == Instruction::FRem;
  return Users.size() > 1 ||
         (IsExpensive && getDepth(*Users.begin()) > getDepth(Op));
}

/// Whether `Op`, a call that may set `errno`, executes exactly when its only
/// user, a store, does. Then it needs no separate statement.
bool StatementBuilder::canMergeIntoUser(OpId Op,
                                        const std::set<OpId> &Users) const {
  if (T.Ops[Op].writes() || Users.size() != 1)
    return false;
  OpId User = *Users.begin();
  return T.Ops[User].Kind == Operation::Store &&
         T.Ops[User].Predicate == T.Ops[Op].Predicate &&
         T.Contexts[User].Loops == T.Contexts[Op].Loops &&
         T.Contexts[User].Domain.is_equal(T.Contexts[Op].Domain);
}

void StatementBuilder::selectRoots() {
  std::vector<bool> DependsOnLoad;
  for (const Operation &Current : T.Ops) {
    DependsOnLoad.push_back(Current.Kind == Operation::Load ||
                            any_of(Current.Operands, [&](OpId Input) -> bool {
                              return DependsOnLoad[Input];
                            }));
    bool IsLogic = all_of(Current.Operands, [&](OpId Input) {
      return T.Ops[Input].Type->isIntegerTy(1);
    });
    IsDataArithmetic.push_back(DependsOnLoad.back() &&
                               Current.Kind == Operation::Compute && !IsLogic &&
                               !Instruction::isCast(Current.Opcode));
  }
  // Address arithmetic stays in the statement of its access.
  DenseSet<OpId> Attached;
  for (OpId Op = T.Ops.size(); Op-- > 0;) {
    const Operation &Current = T.Ops[Op];
    if (Current.Pointer)
      Attached.insert(*Current.Pointer);
    if (Current.Element &&
        N.Arrays[Current.Element->Array].Kind == Array::Indirect &&
        Current.Predicate)
      Attached.insert(*Current.Predicate);
    if (Current.Kind == Operation::Check)
      Attached.insert_range(Current.getInputs());
    // The NaN check stays in the statement of each part of a complex product.
    if (Current.Predicate && Current.Source &&
        isComplexProductPart(*Current.Source))
      Attached.insert(*Current.Predicate);
    if (Attached.contains(Op) && !N.ConservativeMemoryReason) {
      IsDataArithmetic[Op] = false;
      Attached.insert_range(Current.getInputs());
    }
  }

  std::vector<std::set<OpId>> Users(T.Ops.size());
  for (OpId Op = T.Ops.size(); Op-- > 0;) {
    const Operation &Current = T.Ops[Op];
    bool Used = !Users[Op].empty();
    if (Current.hasEffect() ? !canMergeIntoUser(Op, Users[Op])
                            : Used && needsScalar(Op, Users[Op])) {
      Roots.insert(Op);
      Users[Op] = {Op};
      if (Used || (!Current.writes() && Current.Kind != Operation::Check))
        ResultScalars[Op] = N.addArray({.Kind = Array::Scalar,
                                        .Written = true,
                                        .ElementType = Current.Type});
    }
    for (OpId Input : Current.getInputs())
      Users[Input].insert(Users[Op].begin(), Users[Op].end());
  }
}

OpId StatementBuilder::copyOperation(OpId Op, Statement &S,
                                     const DenseMap<OpId, OpId> &Copies) {
  Operation Current = T.Ops[Op];
  Current.forEachInput([&](OpId &Input) { Input = Copies.at(Input); });
  if (Current.Function)
    Current.Function =
        simplifyPieces(appendDims(*Current.Function, S.getDepth()), S.Domain);
  if (Current.Element)
    for (isl::pw_aff &Subscript : Current.Element->Subscripts)
      Subscript = appendDims(Subscript, S.getDepth());
  if (Current.Domain) {
    Current.Domain = appendDims(*Current.Domain, S.getDepth());
    if (Current.Kind != Operation::Test && S.Domain.is_subset(*Current.Domain))
      Current.Domain.reset();
  }
  return S.addOperation(std::move(Current));
}

OpId StatementBuilder::loadScalar(OpId Op, Statement &S) {
  Operation Load = Operation::createLoad(
      T.Ops[Op].Type, createScalarAccess(N, ResultScalars.at(Op), getDepth(Op),
                                         S.Domain.space()));
  Load.Location = T.Ops[Op].Location;
  if (isl::set Set = appendDims(T.Contexts[Op].Domain, S.getDepth());
      !S.Domain.is_subset(Set))
    Load.Domain = Set;
  return S.addOperation(std::move(Load));
}

Statement StatementBuilder::buildStatement(OpId Root) {
  Statement S{T.Contexts[Root].Domain};
  DenseMap<OpId, OpId> Copies;
  auto IsInScalar = [&](OpId Op) {
    return Op != Root && ResultScalars.contains(Op);
  };
  visitInPostOrder(
      Root,
      [&](OpId Op) {
        return IsInScalar(Op) ? SmallVector<OpId>() : T.Ops[Op].getInputs();
      },
      [&](OpId Op) { return Copies.contains(Op); },
      [&](OpId Op) {
        Copies.try_emplace(Op, IsInScalar(Op) ? loadScalar(Op, S)
                                              : copyOperation(Op, S, Copies));
      });
  OpId Result = Copies.at(Root);
  if (auto Found = ResultScalars.find(Root); Found != ResultScalars.end()) {
    Operation Store = Operation::createStore(
        T.Ops[Root].Type,
        createScalarAccess(N, Found->second, S.getDepth(), S.Domain.space()),
        Result);
    Store.Location = T.Ops[Root].Location;
    S.addOperation(std::move(Store));
  }
  return S;
}

void StatementBuilder::run() {
  selectRoots();
  SmallVector<unsigned> OpenLoops;
  for (OpId Root : Roots) {
    ArrayRef<unsigned> Path = T.Contexts[Root].Loops;
    size_t Shared = std::ranges::mismatch(OpenLoops, Path).in2 - Path.begin();
    Body *Nodes = &N.Root;
    for (auto [Depth, Index] : enumerate(Path)) {
      if (Depth >= Shared)
        Nodes->emplace_back(T.Loops[Index]);
      Nodes = &Nodes->back().getLoop()->Children;
    }
    Nodes->emplace_back(buildStatement(Root));
    OpenLoops.assign(Path.begin(), Path.end());
  }
}

void buildStatements(PredicatedBody &T, Nest &N) {
  StatementBuilder(T, N).run();
}

} // namespace tessera
