#include "polyhedral/model/Symbols.h"
#include "polyhedral/directives/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace tessera {

static constexpr SymbolId FirstLoopVariable = 1U << 20;
static constexpr SymbolId FirstFunction = 1U << 21;

/// IR integers are signless, so infer the signedness of `V` from its uses. A
/// wrong result reduces the accepted range but does not affect correctness.
static bool isLikelyUnsigned(const Value *V) {
  if (!V->getType()->isIntegerTy() || V->getType()->isIntegerTy(64) ||
      isa<Constant>(V))
    return false;
  bool Unsigned = false;
  for (const User *U : V->users()) {
    const auto *Compare = dyn_cast<ICmpInst>(U);
    const auto *Arithmetic = dyn_cast<OverflowingBinaryOperator>(U);
    if (isa<SExtInst>(U) || (Compare && Compare->isSigned()) ||
        (Arithmetic && Arithmetic->hasNoSignedWrap()))
      return false;
    Unsigned |= isa<ZExtInst>(U) || (Compare && Compare->isUnsigned());
  }
  const auto *Arg = dyn_cast<Argument>(V);
  return Unsigned || (Arg && Arg->hasZExtAttr());
}

SymbolId Symbols::addParameter(Parameter P) {
  for (auto [Symbol, Earlier] : enumerate(Parameters))
    if (Earlier.Source == P.Source && Earlier.Definition == P.Definition &&
        Earlier.Property == P.Property && Earlier.Mask == P.Mask)
      return Symbol;
  // isl identifies parameters by name, and a source name may have the form
  // "p1".
  while (P.Name.empty() || any_of(Parameters, [&](const Parameter &Earlier) {
           return Earlier.Name == P.Name;
         }))
    P.Name += "p" + utostr(Parameters.size());
  Parameters.push_back(std::move(P));
  return Parameters.size() - 1;
}

Polynomial Symbols::getParameter(Value *Source) {
  const auto *Arg = dyn_cast<Argument>(Source);
  StringRef Name = Arg ? SourceNames::getParameterName(*Arg) : "";
  return Polynomial::createTerm(
      {addParameter({Name.str(), Source, isLikelyUnsigned(Source)})});
}

Polynomial Symbols::getPointerProperty(Value *Pointer,
                                       Parameter::PropertyKind Property,
                                       int64_t Mask) {
  return Polynomial::createTerm(
      {addParameter({.Source = Pointer, .Property = Property, .Mask = Mask})});
}

Polynomial Symbols::getNamedSymbol(const Polynomial &Definition) {
  return Polynomial::createTerm({addParameter({.Definition = Definition})});
}

Polynomial Symbols::getOpaqueSymbol(const Polynomial &Definition) {
  SymbolId Symbol = addParameter({.Definition = Definition});
  OpaqueSymbols.insert(Symbol);
  return Polynomial::createTerm({Symbol});
}

Polynomial Symbols::getLoopVariable(unsigned Depth) {
  return Polynomial::createTerm({FirstLoopVariable + Depth});
}

Polynomial Symbols::getPiecewiseSymbol(const isl::pw_aff &Function) {
  auto Existing = find_if(Functions, [&](const isl::pw_aff &Earlier) {
    return getInputDimCount(Earlier) == getInputDimCount(Function) &&
           isPlainEqual(Earlier, Function);
  });
  SymbolId Symbol = FirstFunction + (Existing - Functions.begin());
  if (Existing == Functions.end())
    Functions.push_back(Function);
  return Polynomial::createTerm({Symbol});
}

bool Symbols::varies(const Monomial &Factors) {
  return !Factors.empty() && Factors.back() >= FirstLoopVariable;
}

Polynomial Symbols::getVaryingPart(const Polynomial &P) {
  Polynomial Part;
  for (const auto &[Factors, Coefficient] : P.terms())
    if (varies(Factors))
      Part.addTerm(Factors, Coefficient);
  return Part;
}

bool Symbols::varies(const Polynomial &P) { return getVaryingPart(P) != 0; }

std::optional<int64_t> Symbols::getConstantValue(SymbolId Symbol) const {
  if (Symbol >= FirstLoopVariable || Parameters[Symbol].Source)
    return std::nullopt;
  return Parameters[Symbol].Definition.asConstant();
}

Polynomial Symbols::foldConstants(const Polynomial &P) const {
  Polynomial Result;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Polynomial Term = Coefficient;
    for (SymbolId Symbol : Factors)
      if (std::optional<int64_t> Number = getConstantValue(Symbol))
        Term = Term * *Number;
      else
        Term = Term * Polynomial::createTerm({Symbol});
    Result = Result + Term;
  }
  return Result;
}

Polynomial Symbols::expandDefinitions(const Polynomial &P) const {
  Polynomial Sum;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Polynomial Term = Coefficient;
    for (SymbolId Symbol : Factors) {
      bool Defined = Symbol < Parameters.size() && !Parameters[Symbol].Source;
      Term = Term * (Defined ? expandDefinitions(Parameters[Symbol].Definition)
                             : Polynomial::createTerm({Symbol}));
    }
    Sum = Sum + Term;
  }
  return Sum;
}

unsigned Symbols::getDepth(const Polynomial &P) const {
  unsigned Depth = 0;
  for (const Monomial &Factors : make_first_range(P.terms()))
    for (SymbolId Symbol : Factors)
      if (Symbol >= FirstFunction)
        Depth = std::max(Depth,
                         getInputDimCount(Functions[Symbol - FirstFunction]));
      else if (Symbol >= FirstLoopVariable)
        Depth = std::max(Depth, Symbol - FirstLoopVariable + 1);
  return Depth;
}

unsigned Symbols::countDivisions() const {
  return count_if(Functions, std::mem_fn(&isl::pw_aff::involves_locals));
}

bool Symbols::isTractable(const Polynomial &P, const isl::set &Domain) const {
  constexpr unsigned MaxPieces = 256;
  SmallVector<isl::pw_aff> Used;
  unsigned PieceCount = 1;
  for (const Monomial &Factors : make_first_range(P.terms()))
    if (!Factors.empty() && Factors.back() >= FirstFunction) {
      Used.push_back(appendDims(Functions[Factors.back() - FirstFunction],
                                Domain.tuple_dim()));
      PieceCount *= isl_pw_aff_n_piece(Used.back().get());
      if (PieceCount > MaxPieces)
        return false;
    }
  return Used.empty() || tessera::isTractable(makeGraph(Domain, Used).wrap());
}

isl::pw_aff Symbols::getParameterAff(SymbolId Symbol, const isl::space &Space) {
  const Parameter &P = Parameters[Symbol];
  isl::id Id =
      isl::manage(isl_id_alloc(Space.ctx().get(), P.Name.c_str(), nullptr));
  if (isl_set_find_dim_by_id(KnownConstraints.get(), isl_dim_param, Id.get()) <
      0) {
    int64_t Low = -MaxParameterMagnitude;
    int64_t High = MaxParameterMagnitude;
    if (unsigned Bits =
            P.Source ? P.Source->getType()->getScalarSizeInBits() : 0;
        Bits && Bits <= 32) {
      Low = P.Unsigned ? 0 : minIntN(Bits);
      High = P.Unsigned ? static_cast<int64_t>(maxUIntN(Bits)) : maxIntN(Bits);
    }
    isl::set Range =
        boundDim(makeSetSpace(Space, 1).universe_set(), 0, Low, High);
    KnownConstraints = KnownConstraints.intersect(
        Range.bind(Range.space().multi_id(isl::id_list(Id))));
  }
  return isl::pw_aff::param_on_domain(Space.universe_set(), Id);
}

std::optional<isl::pw_aff> Symbols::toIsl(const Polynomial &P, unsigned Dims) {
  Polynomial Folded = foldConstants(P);
  if (any_of(make_first_range(Folded.terms()), [](const Monomial &Factors) {
        return varies(Factors) && Factors.size() > 1;
      }))
    return std::nullopt;

  isl::space Space = makeSetSpace(KnownConstraints.space(), Dims);
  auto ConvertMonomial = [&](const Monomial &Factors) -> isl::pw_aff {
    if (Factors.empty())
      return makeConstant(Space, 1);
    if (Factors.size() > 1)
      return getParameterAff(
          addParameter({.Definition = Polynomial::createTerm(Factors)}), Space);
    SymbolId Symbol = Factors.front();
    if (Symbol >= FirstFunction)
      return appendDims(Functions[Symbol - FirstFunction], Dims);
    if (Symbol >= FirstLoopVariable)
      return makeVariable(Space, Symbol - FirstLoopVariable);
    if (Parameters[Symbol].Source || OpaqueSymbols.contains(Symbol))
      return getParameterAff(Symbol, Space);
    return *toIsl(Parameters[Symbol].Definition, Dims);
  };
  isl::pw_aff Sum = makeConstant(Space, 0);
  for (const auto &[Factors, Coefficient] : Folded.terms())
    Sum = Sum.add(ConvertMonomial(Factors).scale(Coefficient));
  return Sum;
}

} // namespace tessera
