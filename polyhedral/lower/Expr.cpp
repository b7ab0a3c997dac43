#include "polyhedral/lower/Expr.h"
#include "polyhedral/support/Constraints.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tessera {

/// Exceeds any bound, with headroom for additions.
static constexpr int64_t Infinity = int64_t{1} << 61;

std::optional<int64_t> Expr::getAsConstant() const {
  return Kind == Sum && Arguments.empty() ? std::optional(Immediate)
                                          : std::nullopt;
}

bool Expr::involves(unsigned Dim) const {
  return (Kind == Variable && Immediate == Dim) ||
         any_of(Arguments, [&](const Expr &F) { return F.involves(Dim); });
}

static Expr createNaryExpr(Expr::KindType Kind, std::vector<Expr> Arguments) {
  if (Arguments.size() == 1)
    return std::move(Arguments.front());
  return {.Kind = Kind, .Arguments = std::move(Arguments)};
}

/// Rounds down if `Aff` is not an integer.
static Expr convertAff(const isl::aff &Aff) {
  isl::val Denominator = isl::manage(isl_aff_get_denominator_val(Aff.get()));
  Expr Result{.Immediate = toInteger(Aff.constant_val().mul(Denominator))};
  for (isl_dim_type Type : {isl_dim_in, isl_dim_div, isl_dim_param})
    for (int Index = 0, End = isl_aff_dim(Aff.get(), Type); Index < End;
         ++Index) {
      isl::val Coefficient =
          isl::manage(isl_aff_get_coefficient_val(Aff.get(), Type, Index));
      if (Coefficient.is_zero())
        continue;
      Result.Coefficients.push_back(toInteger(Coefficient.mul(Denominator)));
      if (Type == isl_dim_in)
        Result.Arguments.push_back({Expr::Variable, Index});
      else if (Type == isl_dim_div)
        Result.Arguments.push_back(
            convertAff(isl::manage(isl_aff_get_div(Aff.get(), Index))));
      else
        Result.Arguments.push_back(
            {Expr::Parameter, 0, isl_aff_get_dim_name(Aff.get(), Type, Index)});
    }
  if (Denominator.is_one())
    return Result;
  return {Expr::FloorDiv, toInteger(Denominator), "", {std::move(Result)}};
}

Expr toExpr(const isl::set &Set) {
  std::vector<Expr> Pieces;
  for (const isl::basic_set &Piece :
       getBasicSets(computeExplicitDivisions(Set))) {
    std::vector<Expr> Conditions;
    for (const auto &[Value, IsEquality] : getConstraints(Piece))
      Conditions.push_back(
          {.Kind = IsEquality ? Expr::IsZero : Expr::IsNonNegative,
           .Arguments = {convertAff(Value)}});
    Pieces.push_back(createNaryExpr(Expr::And, std::move(Conditions)));
  }
  return createNaryExpr(Expr::Or, std::move(Pieces));
}

Expr toExpr(const isl::pw_aff &Function) {
  std::optional<Expr> Result;
  Function.foreach_piece(
      [&](const isl::set &Domain, const isl::multi_aff &Affs) {
        Expr Piece = convertAff(Affs.at(0));
        Result = Result ? Expr{.Kind = Expr::Select,
                               .Arguments = {toExpr(Domain), Piece, *Result}}
                        : Piece;
      });
  return Result.value_or(Expr{});
}

/// Returns the constraints `Aff >= 0` on the last variable of `Piece`: its
/// lower bounds if `Sign` is positive, and otherwise its upper bounds.
static std::vector<isl::aff> getBoundConstraints(const isl::basic_set &Piece,
                                                 int64_t Sign) {
  std::vector<isl::aff> Constraints;
  for (const auto &[Value, IsEquality] : getConstraints(Piece))
    if (int64_t Slope = Sign * *getCoefficient(Value, Piece.tuple_dim() - 1);
        Slope > 0 || (Slope && IsEquality))
      Constraints.push_back(Slope > 0 ? Value : Value.neg());
  return Constraints;
}

static isl::set getBoundSet(const isl::basic_set &Piece, int64_t Sign) {
  isl::set Points = Piece.space().universe_set();
  for (const isl::aff &Bound : getBoundConstraints(Piece, Sign))
    Points = Points.intersect(Bound.ge_set(makeConstant(Piece.space(), 0)));
  return Points;
}

static Range computePieceBounds(const isl::basic_set &Piece) {
  unsigned Last = Piece.tuple_dim() - 1;
  std::vector<Expr> LowerBounds;
  std::vector<Expr> UpperBounds;
  for (int64_t Sign : {1, -1})
    for (const isl::aff &Bound : getBoundConstraints(Piece, Sign)) {
      int64_t Slope = *getCoefficient(Bound, Last);
      isl::aff Remainder =
          Bound.sub(makeVariable(Piece.space(), Last).scale(Slope));
      if (Slope > 0)
        LowerBounds.push_back(convertAff(
            Remainder.neg().add_constant(Slope - 1).scale_down(Slope)));
      else
        UpperBounds.push_back(convertAff(Remainder.scale_down(-Slope)));
    }
  if (LowerBounds.empty() || UpperBounds.empty())
    throwRejection("a loop or a subscript has no bound");
  return {createNaryExpr(Expr::Max, std::move(LowerBounds)),
          createNaryExpr(Expr::Min, std::move(UpperBounds))};
}

Range computeLastDimBounds(const isl::set &Set) {
  unsigned Dims = Set.tuple_dim();
  std::vector<isl::basic_set> Pieces =
      getBasicSets(projectApproximately(Set, Dims));
  if (Pieces.size() == 1)
    return computePieceBounds(Pieces.front());
  std::vector<Expr> LowerBounds;
  std::vector<Expr> UpperBounds;
  for (const isl::basic_set &Piece : Pieces) {
    Expr PieceCondition = toExpr(projectApproximately(Piece, Dims - 1));
    auto GuardBound = [&](const Expr &Bound, int64_t Default) {
      if (PieceCondition.isTrue())
        return Bound;
      return Expr{.Kind = Expr::Select,
                  .Arguments = {PieceCondition, Bound, {.Immediate = Default}}};
    };
    Range Bounds = computePieceBounds(Piece);
    LowerBounds.push_back(GuardBound(Bounds.Low, Infinity));
    UpperBounds.push_back(GuardBound(Bounds.High, -Infinity));
  }
  if (Pieces.empty())
    return {{}, {.Immediate = -1}};
  return {createNaryExpr(Expr::Min, std::move(LowerBounds)),
          createNaryExpr(Expr::Max, std::move(UpperBounds))};
}

isl::set computeLastDimBoundsSet(const isl::set &Set) {
  unsigned Dims = Set.tuple_dim();
  std::vector<isl::basic_set> Pieces =
      getBasicSets(projectApproximately(Set, Dims));
  auto GetHalfBounded = [&](int64_t Sign) {
    isl::set Union = isl::set::empty(Set.space());
    for (const isl::basic_set &Piece : Pieces) {
      isl::set Points = getBoundSet(Piece, Sign);
      if (Pieces.size() > 1)
        Points = Points.intersect(
            appendDims(projectApproximately(Piece, Dims - 1), Dims));
      Union = Union.unite(Points);
    }
    return Union;
  };
  return GetHalfBounded(1).intersect(GetHalfBounded(-1));
}

std::optional<std::pair<Range, isl::set>>
computeExactLastDimBounds(const isl::set &Set) {
  std::vector<isl::basic_set> Pieces =
      getBasicSets(computeExplicitDivisions(Set));
  if (Pieces.size() != 1 ||
      any_of(getConstraints(Pieces[0]), [&](const Constraint &C) {
        return !getCoefficient(C.Value, Set.tuple_dim() - 1);
      }))
    return std::nullopt;
  return std::pair(
      computePieceBounds(Pieces[0]),
      getBoundSet(Pieces[0], 1).intersect(getBoundSet(Pieces[0], -1)));
}

/// Prints the terms whose coefficients have the sign of `Sign`, or all terms if
/// it is zero.
static std::string printSum(const Expr &F, ArrayRef<std::string> Variables,
                            int Sign = 0) {
  std::string Text;
  auto Append = [&](int64_t Coefficient, const std::string &Factor) {
    if (!Coefficient || (Sign && (Coefficient < 0) != (Sign < 0)))
      return;
    bool IsNegative = Coefficient < 0 && !Sign;
    Text +=
        Text.empty() ? (IsNegative ? "-" : "") : (IsNegative ? " - " : " + ");
    if (std::abs(Coefficient) != 1 || Factor.empty())
      Text += itostr(std::abs(Coefficient)) + (Factor.empty() ? "" : " * ");
    Text += Factor;
  };
  for (auto [Coefficient, Term] : zip(F.Coefficients, F.Arguments))
    Append(Coefficient, Term.print(Variables));
  Append(F.Immediate, "");
  return Text.empty() ? "0" : Text;
}

std::string Expr::print(ArrayRef<std::string> Variables) const {
  std::vector<std::string> Parts;
  Parts.reserve(Arguments.size());
  for (const Expr &Argument : Arguments)
    Parts.push_back(Argument.print(Variables));
  switch (Kind) {
  case Sum:
    return printSum(*this, Variables);
  case Variable:
    return Variables[Immediate];
  case Parameter:
    return Name;
  case FloorDiv:
    return "floord(" + Parts[0] + ", " + itostr(Immediate) + ")";
  case Min:
  case Max:
    return (Kind == Min ? "min(" : "max(") + join(Parts, ", ") + ")";
  case Select:
    return "(" + Parts[0] + " ? " + Parts[1] + " : " + Parts[2] + ")";
  case IsNonNegative:
  case IsZero:
    return printSum(Arguments[0], Variables, -1) +
           (Kind == IsZero ? " == " : " <= ") +
           printSum(Arguments[0], Variables, 1);
  case And:
    return Parts.empty() ? "1" : join(Parts, " && ");
  case Or:
    return Parts.empty() ? "0" : "(" + join(Parts, " || ") + ")";
  }
  llvm_unreachable("every kind is handled");
}

} // namespace tessera
