#include "polyhedral/support/LinearSystem.h"
#include "polyhedral/support/Isl.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <array>
#include <bit>
#include <isl/mat.h>
#include <numeric>
#include <ranges>

using namespace llvm;

namespace tessera {

/// The width of `LinearConstraint::Positive`.
static constexpr unsigned MaxVariables = 64;
/// Each elimination may square the number of constraints.
static constexpr size_t MaxConstraints = 128;
/// Below this magnitude, sums and negations cannot overflow.
static constexpr int64_t MaxMagnitude = int64_t{1} << 61;

using Matrix = std::unique_ptr<isl_mat, decltype(&isl_mat_free)>;

static Matrix getMatrix(const isl::basic_set &Set, bool OfEqualities) {
  Matrix Rows(
      (OfEqualities ? isl_basic_set_equalities_matrix
                    : isl_basic_set_inequalities_matrix)(
          Set.get(), isl_dim_cst, isl_dim_set, isl_dim_param, isl_dim_div),
      isl_mat_free);
  if (!Rows)
    isl::exception::throw_last_error(Set.ctx());
  return Rows;
}

/// Returns nothing if an element of `Row` reaches `MaxMagnitude`.
static std::optional<LinearConstraint> readRow(const Matrix &Rows, int Row,
                                               bool IsEquality) {
  LinearConstraint Result{.IsEquality = IsEquality};
  for (int Column = 0, End = isl_mat_cols(Rows.get()); Column < End; ++Column) {
    isl_val *Element = isl_mat_get_element_val(Rows.get(), Row, Column);
    if (!Element)
      isl::exception::throw_last_error(isl_mat_get_ctx(Rows.get()));
    bool Fits = isl_val_cmp_si(Element, MaxMagnitude) < 0 &&
                isl_val_cmp_si(Element, -MaxMagnitude) > 0;
    (Column ? Result.Coefficients.emplace_back() : Result.Constant) =
        Fits ? isl_val_get_num_si(Element) : 0;
    isl_val_free(Element);
    if (!Fits)
      return std::nullopt;
  }
  return Result;
}

/// Returns the combination of `Row` and `Pivot` that cancels `Variable`, or
/// nothing if it overflows. The factor of `Row` is positive. That of `Pivot` is
/// positive if the coefficients of `Variable` have opposite signs.
static std::optional<LinearConstraint>
cancelVariable(const LinearConstraint &Row, const LinearConstraint &Pivot,
               unsigned Variable) {
  int64_t RowFactor = std::abs(Pivot.Coefficients[Variable]);
  int64_t PivotFactor = Pivot.Coefficients[Variable] > 0
                            ? -Row.Coefficients[Variable]
                            : Row.Coefficients[Variable];
  bool Overflows = false;
  auto Combine = [&](int64_t &Element, int64_t PivotElement) {
    __int128 Sum = static_cast<__int128>(RowFactor) * Element +
                   static_cast<__int128>(PivotFactor) * PivotElement;
    Overflows |= Sum >= MaxMagnitude || Sum <= -MaxMagnitude;
    Element = static_cast<int64_t>(Sum);
  };
  LinearConstraint Result = Row;
  Combine(Result.Constant, Pivot.Constant);
  for (uint64_t Bits =
           Row.Positive | Row.Negative | Pivot.Positive | Pivot.Negative;
       Bits; Bits &= Bits - 1)
    Combine(Result.Coefficients[std::countr_zero(Bits)],
            Pivot.Coefficients[std::countr_zero(Bits)]);
  return Overflows ? std::nullopt : std::optional(std::move(Result));
}

static LinearConstraint negateTerms(LinearConstraint Constraint) {
  for (int64_t &Coefficient : Constraint.Coefficients)
    Coefficient = -Coefficient;
  Constraint.Constant = -Constraint.Constant;
  return Constraint;
}

LinearSystem::LinearSystem(const isl::basic_set &Set)
    : VariableCount(isl_basic_set_dim(Set.get(), isl_dim_all)) {
  for (bool IsEquality : {true, false}) {
    Matrix Rows = getMatrix(Set, IsEquality);
    for (int Row = 0; Row < isl_mat_rows(Rows.get()); ++Row)
      if (auto Constraint = readRow(Rows, Row, IsEquality))
        add(std::move(*Constraint));
      else
        HasOmissions = true;
  }
}

void LinearSystem::add(LinearConstraint Constraint) {
  if (VariableCount > MaxVariables || Constraints.size() == MaxConstraints) {
    HasOmissions = true;
    return;
  }
  Constraint.Coefficients.resize(VariableCount);
  Constraint.Positive = Constraint.Negative = 0;
  int64_t Divisor = 0;
  for (unsigned Variable = 0; Variable < VariableCount; ++Variable)
    if (int64_t Coefficient = Constraint.Coefficients[Variable]) {
      (Coefficient > 0 ? Constraint.Positive : Constraint.Negative) |=
          uint64_t{1} << Variable;
      if (Divisor != 1)
        Divisor = std::gcd(Divisor, Coefficient);
    }
  if (Divisor == 0) {
    HasContradiction |= Constraint.IsEquality ? Constraint.Constant != 0
                                              : Constraint.Constant < 0;
    return;
  }
  // The variables are integers, so rounding down loses no solution.
  if (Divisor > 1) {
    HasContradiction |=
        Constraint.IsEquality && Constraint.Constant % Divisor != 0;
    for (int64_t &Coefficient : Constraint.Coefficients)
      Coefficient /= Divisor;
    Constraint.Constant = divideFloorSigned(Constraint.Constant, Divisor);
  }
  // Of two parallel inequalities, only the stronger one matters.
  for (LinearConstraint &Other : Constraints)
    if (Other.Positive == Constraint.Positive &&
        Other.Negative == Constraint.Negative && !Other.IsEquality &&
        !Constraint.IsEquality &&
        Other.Coefficients == Constraint.Coefficients) {
      Other.Constant = std::min(Other.Constant, Constraint.Constant);
      return;
    }
  Constraints.push_back(std::move(Constraint));
}

void LinearSystem::addDifference(unsigned Minuend, unsigned Subtrahend,
                                 int64_t Constant, bool IsEquality) {
  LinearConstraint Difference{.Constant = Constant, .IsEquality = IsEquality};
  Difference.Coefficients.resize(VariableCount);
  ++Difference.Coefficients[Minuend];
  --Difference.Coefficients[Subtrahend];
  add(std::move(Difference));
}

void LinearSystem::addLessThan(unsigned Less, unsigned Greater) {
  addDifference(Greater, Less, -1, /*IsEquality=*/false);
}

void LinearSystem::addEqual(unsigned First, unsigned Second) {
  addDifference(First, Second, 0, /*IsEquality=*/true);
}

/// Moves the constraints that involve `Variable` out of `Constraints`.
static std::vector<LinearConstraint>
extractInvolving(std::vector<LinearConstraint> &Constraints,
                 unsigned Variable) {
  auto Involving =
      std::ranges::partition(Constraints, [&](const LinearConstraint &C) {
        return C.Coefficients[Variable] == 0;
      });
  std::vector<LinearConstraint> Extracted(
      std::make_move_iterator(Involving.begin()),
      std::make_move_iterator(Involving.end()));
  Constraints.erase(Involving.begin(), Involving.end());
  return Extracted;
}

void LinearSystem::eliminateEqualities() {
  while (!HasContradiction) {
    auto Found =
        std::ranges::find_if(Constraints, &LinearConstraint::IsEquality);
    if (Found == Constraints.end())
      return;
    LinearConstraint Pivot = *Found;
    // A coefficient of 1 makes the substitution exact.
    unsigned Variable =
        std::ranges::min_element(Pivot.Coefficients, {},
                                 [](int64_t Coefficient) {
                                   return Coefficient ? std::abs(Coefficient)
                                                      : INT64_MAX;
                                 }) -
        Pivot.Coefficients.begin();
    for (const LinearConstraint &Row : extractInvolving(Constraints, Variable))
      if (auto Substituted = cancelVariable(Row, Pivot, Variable))
        add(std::move(*Substituted));
  }
}

/// A variable with bounds on only one side can satisfy all of them.
void LinearSystem::dropUnboundedVariables() {
  for (size_t DroppedCount = 1; DroppedCount;) {
    uint64_t Positive = 0;
    uint64_t Negative = 0;
    for (const LinearConstraint &C : Constraints) {
      Positive |= C.Positive;
      Negative |= C.Negative;
    }
    DroppedCount = std::erase_if(Constraints, [&](const LinearConstraint &C) {
      return (C.Positive | C.Negative) & (Positive ^ Negative);
    });
  }
}

/// Returns the variable whose elimination adds the fewest constraints. Those
/// with coefficients of 1 come first, as their elimination is exact.
unsigned LinearSystem::chooseVariable() const {
  struct Bounds {
    int Count = 0;
    bool IsScaled = false;
  };
  std::array<Bounds, MaxVariables> Lower{};
  std::array<Bounds, MaxVariables> Upper{};
  for (const LinearConstraint &C : Constraints)
    for (uint64_t Bits = C.Positive | C.Negative; Bits; Bits &= Bits - 1) {
      unsigned Variable = std::countr_zero(Bits);
      Bounds &Side = (C.Coefficients[Variable] > 0 ? Lower : Upper)[Variable];
      ++Side.Count;
      Side.IsScaled |= std::abs(C.Coefficients[Variable]) > 1;
    }
  return std::ranges::min(
      std::views::iota(0U, VariableCount), {}, [&](unsigned Variable) {
        auto [LowerCount, IsLowerScaled] = Lower[Variable];
        auto [UpperCount, IsUpperScaled] = Upper[Variable];
        return std::tuple(LowerCount + UpperCount == 0,
                          IsLowerScaled && IsUpperScaled,
                          LowerCount * UpperCount - LowerCount - UpperCount);
      });
}

void LinearSystem::eliminateVariable(unsigned Variable) {
  std::vector<LinearConstraint> Bounds =
      extractInvolving(Constraints, Variable);
  for (const LinearConstraint &Lower : Bounds)
    for (const LinearConstraint &Upper : Bounds)
      if (Lower.Coefficients[Variable] > 0 && Upper.Coefficients[Variable] < 0)
        if (auto Combined = cancelVariable(Lower, Upper, Variable))
          add(std::move(*Combined));
}

bool LinearSystem::isProvablyEmpty() const {
  LinearSystem Remaining = *this;
  Remaining.eliminateEqualities();
  while (!Remaining.HasContradiction) {
    Remaining.dropUnboundedVariables();
    if (Remaining.Constraints.empty())
      return false;
    Remaining.eliminateVariable(Remaining.chooseVariable());
  }
  return true;
}

bool LinearSystem::provablyImplies(const LinearConstraint &Constraint) const {
  auto ExcludesPositive = [&](LinearConstraint Terms) {
    --Terms.Constant;
    Terms.IsEquality = false;
    LinearSystem Violating = *this;
    Violating.add(std::move(Terms));
    return Violating.isProvablyEmpty();
  };
  return ExcludesPositive(negateTerms(Constraint)) &&
         (!Constraint.IsEquality || ExcludesPositive(Constraint));
}

isl::set intersectUnsimplified(const isl::set &First, const isl::set &Second) {
  if (First.n_basic_set() != 1 || Second.n_basic_set() != 1)
    return First.intersect(Second);
  return getBasicSets(First).front().intersect(getBasicSets(Second).front());
}

/// Removes each element of `Candidates` that `Known` implies, alone or with
/// the remaining ones.
static void removeImplied(std::vector<LinearConstraint> &Candidates,
                          const LinearSystem &Known) {
  std::erase_if(Candidates, [&](const LinearConstraint &Candidate) {
    return Known.provablyImplies(Candidate);
  });
  for (size_t Index = 0; Candidates.size() > 1 && Index < Candidates.size();) {
    LinearSystem Others = Known;
    for (auto [Other, Constraint] : enumerate(Candidates))
      if (Other != Index)
        Others.add(Constraint);
    if (Others.provablyImplies(Candidates[Index]))
      Candidates.erase(Candidates.begin() + Index);
    else
      ++Index;
  }
}

/// `Constraints` must not involve existential variables.
static isl::set buildSet(const isl::space &Space,
                         ArrayRef<LinearConstraint> Constraints) {
  isl_ctx *Context = Space.ctx().get();
  auto BuildMatrix = [&](bool OfEqualities) {
    isl_mat *Rows =
        isl_mat_alloc(Context, 0, isl_space_dim(Space.get(), isl_dim_all) + 1);
    for (const LinearConstraint &C : Constraints) {
      if (C.IsEquality != OfEqualities)
        continue;
      int Row = isl_mat_rows(Rows);
      Rows = isl_mat_add_zero_rows(Rows, 1);
      for (auto [Column, Element] : enumerate(
               concat<const int64_t>(ArrayRef(C.Constant), C.Coefficients)))
        if (Element)
          Rows = isl_mat_set_element_val(Rows, Row, static_cast<int>(Column),
                                         isl_val_int_from_si(Context, Element));
    }
    return Rows;
  };
  isl_basic_set *Set = isl_basic_set_from_constraint_matrices(
      Space.copy(), BuildMatrix(true), BuildMatrix(false), isl_dim_cst,
      isl_dim_set, isl_dim_param, isl_dim_div);
  if (!Set)
    isl::exception::throw_last_error(Context);
  return isl::manage(Set);
}

isl::set simplifyInContext(const isl::set &Set, const isl::set &Context) {
  if (Set.n_basic_set() != 1 || Context.n_basic_set() != 1 ||
      Set.involves_locals())
    return Set.gist(Context);
  isl::set Aligned = alignParameters(Set, Context.space());
  LinearSystem Given(getBasicSets(Aligned).front());
  LinearSystem Known(
      getBasicSets(alignParameters(Context, Aligned.space())).front());
  if (!Given.isExact() || !Known.isExact())
    return Set.gist(Context);

  std::vector<LinearConstraint> Kept = Given.getConstraints();
  removeImplied(Kept, Known);
  for (const LinearConstraint &Constraint : Kept)
    Known.add(Constraint);
  if (!Kept.empty() && Known.isProvablyEmpty())
    return isl::set::empty(Aligned.space());
  return buildSet(Aligned.space(), Kept);
}

} // namespace tessera
