// The symbols in a nest's polynomials, and their meaning in isl.
#ifndef TESSERA_MODEL_SYMBOLS_H
#define TESSERA_MODEL_SYMBOLS_H

#include "polyhedral/model/Nest.h"
#include "llvm/ADT/DenseSet.h"

namespace tessera {

/// A symbol is a parameter, a loop variable, or a piecewise affine function of
/// those. Parameters sort first, so the varying factor of a monomial is its
/// last.
class Symbols {
public:
  Symbols(std::vector<Parameter> &Parameters, isl::ctx Context)
      : Parameters(Parameters),
        KnownConstraints(isl::space::unit(Context).universe_set()) {}

  Polynomial getParameter(llvm::Value *Source);
  /// A parameter for one property of the invariant `Pointer`.
  Polynomial getPointerProperty(llvm::Value *Pointer,
                                Parameter::PropertyKind Property,
                                int64_t Mask = 0);
  /// One symbol for the invariant polynomial `Definition`, so that it remains a
  /// single factor for use as a row length.
  Polynomial getNamedSymbol(const Polynomial &Definition);
  /// Like `getNamedSymbol`, but isl sees an opaque parameter.
  Polynomial getOpaqueSymbol(const Polynomial &Definition);
  static Polynomial getLoopVariable(unsigned Depth);
  Polynomial getPiecewiseSymbol(const isl::pw_aff &Function);

  static bool varies(const Monomial &Factors);
  static bool varies(const Polynomial &P);
  static Polynomial getVaryingPart(const Polynomial &P);
  /// The value of `Symbol`, if it is defined as a constant.
  std::optional<int64_t> getConstantValue(SymbolId Symbol) const;
  /// Replaces the symbols in `P` that are defined as constants with their
  /// values.
  Polynomial foldConstants(const Polynomial &P) const;
  /// Replaces each symbol in `P` that has a definition with that definition.
  Polynomial expandDefinitions(const Polynomial &P) const;
  /// The number of loop variables up to the innermost one that `P` uses.
  unsigned getDepth(const Polynomial &P) const;

  /// { [`Dims` loop variables] -> P }, unless `P` is not affine.
  std::optional<isl::pw_aff> toIsl(const Polynomial &P, unsigned Dims);
  /// Whether the piecewise functions of `P`, combined over `Domain`, are within
  /// the complexity limits for isl.
  bool isTractable(const Polynomial &P, const isl::set &Domain) const;
  /// The number of piecewise functions that contain a division.
  unsigned countDivisions() const;
  /// The constraints that their types imply for the isl parameters.
  const isl::set &getKnownConstraints() const { return KnownConstraints; }

private:
  SymbolId addParameter(Parameter P);
  isl::pw_aff getParameterAff(SymbolId Symbol, const isl::space &Space);

  std::vector<Parameter> &Parameters;
  std::vector<isl::pw_aff> Functions;
  llvm::DenseSet<SymbolId> OpaqueSymbols;
  isl::set KnownConstraints;
};

} // namespace tessera

#endif
