#include "polyhedral/model/ArrayPrivatization.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {
namespace {

struct ArrayAccess {
  StatementPath Path;
  Operation *Op;

  /// { [loop variables] -> [subscripts] }
  isl::map getAccessRelation() const {
    return Path.Stmt->getAccessRelation(*Op);
  }
};

class ArrayPrivatizer {
public:
  ArrayPrivatizer(Nest &N, ArrayId Id);
  /// Returns whether the array is local, and no longer accessed.
  bool privatize(const Region &R);

private:
  bool hasUniformAccesses() const;
  bool isLocal(const Region &R) const;
  bool writesDistinctElements(unsigned Depth) const;
  bool isWrittenFirst(unsigned Depth) const;
  isl::set computeWrittenElements(unsigned Depth) const;
  bool addCopyOut(unsigned Depth, ArrayId Private, Body &Nodes);

  Nest &N;
  ArrayId Id;
  /// In program order.
  std::vector<ArrayAccess> Accesses;
};

} // namespace

ArrayPrivatizer::ArrayPrivatizer(Nest &N, ArrayId Id) : N(N), Id(Id) {
  for (const StatementPath &P : collectStatements(N.Root))
    for (Operation &Op : P.Stmt->Ops)
      if (Op.Element && Op.Element->Array == Id)
        Accesses.push_back({P, &Op});
}

/// Whether every access is to one whole element.
bool ArrayPrivatizer::hasUniformAccesses() const {
  return !Accesses.empty() && all_of(Accesses, [&](const ArrayAccess &T) {
    return T.Op->Element->Width == 1 && T.Op->Type == Accesses[0].Op->Type;
  });
}

/// Whether `Pointer` is used only for memory accesses in `R`.
static bool isOnlyAccessedIn(const Value &Pointer, const Region &R) {
  SmallVector<const Use *> Uses(make_pointer_range(Pointer.uses()));
  while (!Uses.empty()) {
    const Use &U = *Uses.pop_back_val();
    const auto &I = cast<Instruction>(*U.getUser());
    bool IsAccess = isa<LoadInst, MemIntrinsic>(I) ||
                    (isa<StoreInst>(I) && U.getOperandNo() == 1);
    if (isa<GetElementPtrInst>(I))
      append_range(Uses, make_pointer_range(I.uses()));
    else if (!I.isLifetimeStartOrEnd() && !(IsAccess && R.contains(&I)))
      return false;
  }
  return true;
}

/// Whether only this array's accesses can observe its memory.
bool ArrayPrivatizer::isLocal(const Region &R) const {
  const Value *Object = getUnderlyingObject(N.Arrays[Id].Base, 0);
  auto PointsToObject = [&](const Value *Pointer) {
    return Pointer && getUnderlyingObject(Pointer, 0) == Object;
  };
  return isa<AllocaInst>(Object) && isOnlyAccessedIn(*Object, R) &&
         count_if(N.Arrays,
                  [&](const Array &A) {
                    return A.isProgramMemory() && PointsToObject(A.Base);
                  }) == 1 &&
         none_of(N.Hoists, [&](const HoistedInstruction &H) {
           return PointsToObject(getLoadStorePointerOperand(H.Source));
         });
}

/// Whether the iterations of the loop at `Depth` write their results to
/// distinct elements. A time loop does not, and privatizing its arrays would
/// only waste memory.
bool ArrayPrivatizer::writesDistinctElements(unsigned Depth) const {
  const Loop *Owner = Accesses[0].Path.Loops[Depth - 1];
  return any_of(collectStatements(N.Root), [&](const StatementPath &P) {
    const Access &Element = *P.Stmt->getEffect().Element;
    return is_contained(P.Loops, Owner) &&
           N.Arrays[Element.Array].isProgramMemory() &&
           Element.Subscripts.size() > N.Arrays[Id].Strides.size() &&
           any_of(Element.Subscripts, [&](const isl::pw_aff &Subscript) {
             return getCoefficient(Subscript, Depth - 1).value_or(0) != 0;
           });
  });
}

/// Whether each read is guaranteed to follow a write of its element in the same
/// iteration of the first `Depth` loops.
bool ArrayPrivatizer::isWrittenFirst(unsigned Depth) const {
  return all_of(Accesses, [&](const ArrayAccess &Read) {
    if (Read.Op->writes())
      return true;
    isl::set UpwardExposed =
        Read.getAccessRelation().domain().intersect_params(N.Assumed);
    for (const ArrayAccess &Write : Accesses) {
      if (!Write.Op->writes() || Write.Op->Predicate ||
          UpwardExposed.is_empty())
        continue;
      isl::map Pairs =
          restrictToEqualPrefix(Write.getAccessRelation().apply_range(
                                    Read.getAccessRelation().reverse()),
                                Depth);
      for (unsigned Dim = Depth; Dim < getCommonDepth(Write.Path, Read.Path);
           ++Dim) {
        UpwardExposed = UpwardExposed.subtract(
            restrictToPositiveDistance(Pairs, Dim).range());
        Pairs = restrictToZeroDistance(Pairs, Dim);
      }
      if (&Write < &Read)
        UpwardExposed = UpwardExposed.subtract(Pairs.range());
    }
    return UpwardExposed.is_empty();
  });
}

/// The subscripts of the access `T` in the private copy of its iteration.
static std::vector<isl::pw_aff> privateSubscripts(const ArrayAccess &T,
                                                  unsigned Depth) {
  std::vector<isl::pw_aff> Subscripts;
  append_range(Subscripts, makeVariables(T.Path.Stmt->Domain.space(), Depth));
  append_range(Subscripts, T.Op->Element->Subscripts);
  return Subscripts;
}

/// { [`Depth` loop variables, subscripts] }
isl::set ArrayPrivatizer::computeWrittenElements(unsigned Depth) const {
  isl::set All =
      isl::set::empty(N.getSpace(Depth + N.Arrays[Id].Strides.size()));
  for (const ArrayAccess &T : Accesses)
    if (T.Op->writes())
      All = All.unite(
          makeGraph(T.Path.Stmt->getDomain(*T.Op), privateSubscripts(T, Depth))
              .range());
  return All.intersect_params(N.Assumed).coalesce();
}

/// Appends to `Nodes` the loops that copy out the last iteration's values.
/// Returns false unless that iteration is guaranteed to write every element
/// that any iteration writes.
bool ArrayPrivatizer::addCopyOut(unsigned Depth, ArrayId Private, Body &Nodes) {
  if (any_of(Accesses, [](const ArrayAccess &T) {
        return T.Op->writes() && T.Op->Predicate;
      }))
    return false;
  isl::set All = computeWrittenElements(Depth);
  unsigned Dims = All.tuple_dim();
  isl::set Last =
      All.intersect(appendDims(projectOntoPrefix(All, Depth).lexmax(), Dims));
  if (!projectOut(All, 0, Depth).is_subset(projectOut(Last, 0, Depth)))
    return false;

  const Operation &FirstOp = *Accesses[0].Op;
  Access To = *FirstOp.Element;
  for (const ArrayAccess &T : Accesses)
    To.Alignment = std::min(To.Alignment, T.Op->Element->Alignment);
  Access From = To;
  From.Array = Private;
  From.Subscripts.clear();
  append_range(From.Subscripts, makeVariables(N.getSpace(Dims), Dims));
  To.Subscripts.assign(From.Subscripts.begin() + Depth, From.Subscripts.end());
  Statement Copy{alignParameters(Last.coalesce().gist_params(N.Assumed),
                                 N.Assumed.space())};
  Copy.addOperation(Operation::createStore(
      FirstOp.Type, To,
      Copy.addOperation(Operation::createLoad(FirstOp.Type, From))));
  for (Operation &Op : Copy.Ops)
    Op.Location = FirstOp.Location;

  Node Inner = std::move(Copy);
  for (unsigned Dim = Dims; Dim > Depth; --Dim) {
    Loop CopyLoop = N.createLoop("copy" + utostr(Dim - 1));
    CopyLoop.Location = FirstOp.Location;
    CopyLoop.Children.push_back(std::move(Inner));
    Inner = std::move(CopyLoop);
  }
  Nodes.push_back(std::move(Inner));
  return true;
}

/// Whether the other loop variables determine one loop variable of `S`, as in a
/// tiled nest.
static bool hasFloorLoop(const Statement &S) {
  return any_of(seq(S.getDepth()), [&](unsigned Dim) {
    std::vector<isl::pw_aff> Others;
    append_range(Others, makeVariables(S.Domain.space(), S.getDepth()));
    Others.erase(Others.begin() + Dim);
    return makeGraph(S.Domain, Others).is_injective();
  });
}

/// Whether `Element` subtracts the start of the tile that the variable `Dim`
/// selects, as `sums[j - jj]` does.
static bool isTileRelative(const Access &Element, unsigned Dim) {
  return any_of(Element.Subscripts, [&](const isl::pw_aff &Subscript) {
    return getCoefficient(Subscript, Dim).value_or(0) < -1;
  });
}

bool ArrayPrivatizer::privatize(const Region &R) {
  if (!hasUniformAccesses() || !Accesses.front().Op->writes() ||
      all_of(Accesses, [](const ArrayAccess &T) { return T.Op->writes(); }))
    return false;
  bool Local = isLocal(R);
  unsigned Depth = getCommonDepth(Accesses.front().Path, Accesses.back().Path);
  auto Varies = [&](const ArrayAccess &T) {
    return any_of(seq(Depth), [&](unsigned Dim) {
      return T.Op->Element->involves(Dim) &&
             !(Local && isTileRelative(*T.Op->Element, Dim));
    });
  };
  while (Depth &&
         (any_of(Accesses, Varies) ||
          !(Local || writesDistinctElements(Depth)) || !isWrittenFirst(Depth)))
    --Depth;
  // Removing manual tiling assumes that each scalar has one element.
  if (!Depth || (!Local && any_of(Accesses, [](const ArrayAccess &T) {
        return hasFloorLoop(*T.Path.Stmt);
      })))
    return false;
  Body CopyOut;
  if (!Local && !addCopyOut(Depth, N.Arrays.size(), CopyOut))
    return false;

  ArrayId Private = N.addArray({.Kind = Array::Scalar,
                                .Name = N.Arrays[Id].Name,
                                .Written = true,
                                .ElementType = Accesses[0].Op->Type});
  for (const ArrayAccess &T : Accesses) {
    T.Op->Element->Subscripts = privateSubscripts(T, Depth);
    T.Op->Element->Array = Private;
  }
  append_range(Accesses[0].Path.Loops[Depth - 1]->Children, CopyOut);
  return Local;
}

void privatizeArrays(Nest &N, const Region &R) {
  SmallPtrSet<const Value *, 4> Replaced;
  for (ArrayId Id = 0, End = N.Arrays.size(); Id < End; ++Id)
    if (N.Arrays[Id].Kind == Array::Memory && N.Arrays[Id].Written &&
        ArrayPrivatizer(N, Id).privatize(R))
      Replaced.insert(getUnderlyingObject(N.Arrays[Id].Base, 0));
  N.HasLocalArrays &= any_of(R.blocks(), [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return I.isLifetimeStartOrEnd() && !Replaced.contains(I.getOperand(0));
    });
  });
}

} // namespace tessera
