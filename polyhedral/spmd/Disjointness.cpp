#include "polyhedral/spmd/Disjointness.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace tessera::spmd {

/// Whether the array has two loads or two stores of one address, or an access
/// that its loop repeats.
static bool hasRedundantAccess(const Footprint &Array,
                               const Divergence &Shapes) {
  DenseSet<std::pair<const SCEV *, unsigned>> Seen;
  return any_of(Array.Accesses, [&](Instruction *Access) {
    const SCEV *Address = Shapes.SE.getSCEV(getLoadStorePointerOperand(Access));
    const Loop *L = Shapes.Order.Loops.getLoopFor(Access->getParent());
    return !Seen.insert({Address, Access->getOpcode()}).second ||
           (L && Shapes.SE.isLoopInvariant(Address, L));
  });
}

/// Returns the loads that have got a scope.
SmallVector<Instruction *> DisjointObjects::addScopes(const Iteration &It) {
  Divergence Shapes(It);
  Footprints Arrays(Shapes);
  SmallMapVector<const Value *, Metadata *, 8> Scopes;
  for (const Footprint &Array : Arrays.All) {
    Scopes[Array.Object];
    Accessed.emplace_back(const_cast<Value *>(Array.Object));
    if (Array.IsWritten)
      Written.push_back(Accessed.back());
  }
  auto IsReal = [](const Instruction *I) {
    return getLoadStoreType(I)->isFloatingPointTy();
  };
  for (const Footprint &Array : Arrays.All)
    if (!Array.isBounded() || Array.Row || !all_of(Array.Accesses, IsReal) ||
        (isa<Instruction>(Array.Object) && !isa<LoadInst>(Array.Object)))
      Scopes.erase(Array.Object);
  for (auto [Index, Array] : enumerate(Arrays.All))
    if (Scopes.contains(Array.Object) &&
        any_of(enumerate(Arrays.All),
               [&](const auto &Other) {
                 const Value *Object = Other.value().Object;
                 return Object != Array.Object && Scopes.contains(Object) &&
                        Arrays.mayConflict(Index, Other.index());
               }) &&
        hasRedundantAccess(Array, Shapes))
      Simplified.emplace_back(const_cast<Value *>(Array.Object));
  if (Simplified.empty())
    return {};

  LLVMContext &Context = It.getFunction().getContext();
  MDBuilder Builder(Context);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain();
  for (auto &[Object, Scope] : Scopes) {
    Scope = Builder.createAnonymousAliasScope(Domain);
    Objects.emplace_back(const_cast<Value *>(Object));
  }
  SmallVector<Instruction *> Loads;
  for (const Footprint &Array : Arrays.All) {
    Metadata *Own = Scopes.lookup(Array.Object);
    if (!Own)
      continue;
    SmallVector<Metadata *> Others;
    for (auto [Object, Scope] : Scopes)
      if (Scope != Own && is_contained(Simplified, Object))
        Others.push_back(Scope);
    for (Instruction *Access : Array.Accesses) {
      Access->setMetadata(LLVMContext::MD_alias_scope,
                          MDNode::get(Context, Own));
      Access->setMetadata(LLVMContext::MD_noalias,
                          MDNode::get(Context, Others));
    }
    copy_if(Array.Accesses, std::back_inserter(Loads), IsaPred<LoadInst>);
  }
  return Loads;
}

DisjointObjects::DisjointObjects(Iteration &It) {
  SmallVector<Instruction *> Loads = addScopes(It);
  if (!Objects.empty())
    It.removeRedundantAccesses(Loads);
}

bool DisjointObjects::containsBoth(const Footprint &First,
                                   const Footprint &Second) const {
  auto CountIn = [&](ArrayRef<WeakTrackingVH> Set) {
    return is_contained(Set, First.Object) + is_contained(Set, Second.Object);
  };
  return First.Object != Second.Object && CountIn(Objects) == 2 &&
         CountIn(Simplified) > 0 && CountIn(Written) > 0;
}

void DisjointObjects::requireBounds(const Footprints &Arrays) const {
  // A new object is a choice between others, which hides them from the checks.
  for (const Footprint &Array : Arrays.All)
    if (!Objects.empty() &&
        (!is_contained(Accessed, Array.Object) ||
         (!Array.isBounded() && is_contained(Objects, Array.Object))))
      throwRejection(
          "an array has no bounds after its accesses were simplified");
}

} // namespace tessera::spmd
