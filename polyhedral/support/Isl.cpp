#include "polyhedral/support/Isl.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include <algorithm>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/mat.h>
#include <isl/options.h>

using namespace llvm;

namespace tessera {

/// isl::manage would report a null result as a misuse, and hide its cause.
template <typename T> static auto manageOrThrow(isl::ctx Context, T *Result) {
  if (!Result)
    isl::exception::throw_last_error(Context);
  return isl::manage(Result);
}

static bool toBoolOrThrow(isl::ctx Context, isl_bool Result) {
  if (Result == isl_bool_error)
    isl::exception::throw_last_error(Context);
  return Result == isl_bool_true;
}

IslContext::IslContext() : Context(isl_ctx_alloc()) {
  isl_options_set_on_error(Context, ISL_ON_ERROR_CONTINUE);
}

IslContext::~IslContext() { isl_ctx_free(Context); }

void IslContext::setOperationLimit(unsigned long MaxOperations) {
  isl_ctx_reset_error(Context);
  isl_ctx_reset_operations(Context);
  isl_ctx_set_max_operations(Context, MaxOperations);
}

bool IslContext::isOperationLimitReached() const {
  // isl does not expose its operation count, but an allocation counts as an
  // operation.
  isl_val *Probe = isl_val_zero(Context);
  isl_val_free(Probe);
  return !Probe;
}

int64_t toInteger(const isl::val &Value) {
  if (!Value.is_int() || Value.abs().gt(int64_t{1} << 60))
    throwRejection(
        "its bounds or subscripts need numbers too large for 64 bits");
  return Value.num_si();
}

isl::space makeSetSpace(const isl::space &ParameterSpace, unsigned Dims) {
  return ParameterSpace.params().add_unnamed_tuple(Dims);
}

isl::aff makeVariable(const isl::space &Space, unsigned Dim) {
  return manageOrThrow(
      Space.ctx(),
      isl_aff_var_on_domain(isl_local_space_from_space(Space.copy()),
                            isl_dim_set, Dim));
}

isl::aff makeConstant(const isl::space &Space, int64_t Value) {
  return Space.zero_aff_on_domain().add_constant(Value);
}

std::vector<isl::aff> makeVariables(const isl::space &Space, unsigned Count) {
  std::vector<isl::aff> Result;
  Result.reserve(Count);
  for (unsigned Dim = 0; Dim < Count; ++Dim)
    Result.push_back(makeVariable(Space, Dim));
  return Result;
}

isl::multi_aff makeMultiAff(const isl::space &Space, ArrayRef<isl::aff> Parts) {
  isl::aff_list List(Space.ctx(), static_cast<int>(Parts.size()));
  for (const isl::aff &Part : Parts)
    List = List.add(Part);
  return Space.add_unnamed_tuple(Parts.size()).multi_aff(List);
}

isl::map makeGraph(const isl::set &Domain, ArrayRef<isl::pw_aff> Parts) {
  // Fast path: nearly all parts are affine, and each product of maps is
  // expensive.
  if (!Parts.empty() && all_of(Parts, std::mem_fn(&isl::pw_aff::isa_aff)))
    return makeMultiAff(Domain.space(),
                        map_to_vector(Parts, std::mem_fn(&isl::pw_aff::as_aff)))
        .as_map()
        .intersect_domain(Domain);
  isl_map *Result = isl_map_from_domain(Domain.copy());
  for (const isl::pw_aff &Part : Parts)
    Result =
        isl_map_flat_range_product(Result, isl_map_from_pw_aff(Part.copy()));
  return manageOrThrow(Domain.ctx(), Result);
}

std::vector<isl::basic_set> getBasicSets(const isl::set &Set) {
  std::vector<isl::basic_set> Result;
  Set.foreach_basic_set(
      [&](const isl::basic_set &Piece) { Result.push_back(Piece); });
  return Result;
}

std::optional<isl::aff> getSingleAff(const isl::pw_aff &Function) {
  if (isl_pw_aff_n_piece(Function.get()) != 1)
    return std::nullopt;
  std::optional<isl::aff> Result;
  Function.foreach_piece([&](const isl::set &, const isl::multi_aff &Piece) {
    Result = Piece.at(0);
  });
  return Result;
}

isl::pw_aff simplifyPieces(const isl::pw_aff &Function,
                           const isl::set &Domain) {
  if (std::optional<isl::aff> Single = getSingleAff(Function))
    return *Single;
  isl::pw_aff Restricted = Function.intersect_domain(Domain);
  Function.foreach_piece(
      [&](const isl::set &PieceDomain, const isl::multi_aff &) {
        if (PieceDomain.is_disjoint(Domain))
          Restricted = Restricted.subtract_domain(PieceDomain);
      });
  std::optional<isl::aff> Single = getSingleAff(Restricted.coalesce());
  return Single ? isl::pw_aff(*Single) : Function;
}

unsigned getInputDimCount(const isl::pw_aff &Function) {
  return isl_pw_aff_dim(Function.get(), isl_dim_in);
}

isl::set appendDims(const isl::set &Set, unsigned Dims) {
  if (isl_set_is_params(Set.get()) == isl_bool_true)
    return makeSetSpace(Set.space(), Dims).universe_set().intersect_params(Set);
  return insertDims(Set, Set.tuple_dim(), Dims - Set.tuple_dim());
}

isl::pw_aff appendDims(const isl::pw_aff &Function, unsigned Dims) {
  return manageOrThrow(Function.ctx(),
                       isl_pw_aff_add_dims(Function.copy(), isl_dim_in,
                                           Dims - getInputDimCount(Function)));
}

isl::set insertDims(const isl::set &Set, unsigned First, unsigned Count) {
  return manageOrThrow(
      Set.ctx(), isl_set_insert_dims(Set.copy(), isl_dim_set, First, Count));
}

isl::set projectOut(const isl::set &Set, unsigned First, unsigned Count) {
  return manageOrThrow(
      Set.ctx(), isl_set_project_out(Set.copy(), isl_dim_set, First, Count));
}

isl::set projectOntoPrefix(const isl::set &Set, unsigned Dims) {
  return projectOut(Set, Dims, Set.tuple_dim() - Dims);
}

isl::set projectApproximately(const isl::set &Set, unsigned Dims) {
  return manageOrThrow(
      Set.ctx(), isl_set_remove_divs(projectOntoPrefix(Set, Dims).release()));
}

bool hasDivisionOfDims(const isl::set &Set, unsigned First, unsigned Count) {
  if (Count == 0 || !Set.involves_locals())
    return false;
  isl::set Rest =
      manageOrThrow(Set.ctx(), isl_set_remove_divs_involving_dims(
                                   Set.copy(), isl_dim_set, First, Count));
  return isl_set_plain_is_equal(Rest.get(), Set.get()) != isl_bool_true;
}

isl::set eliminateDim(const isl::set &Set, unsigned Dim) {
  return insertDims(projectOut(Set, Dim, 1), Dim, 1);
}

isl::set boundDim(const isl::set &Set, unsigned Dim, int64_t Low,
                  int64_t High) {
  isl_set *LowerBounded = isl_set_lower_bound_val(
      Set.copy(), isl_dim_set, Dim, isl::val(Set.ctx(), Low).release());
  return manageOrThrow(
      Set.ctx(), isl_set_upper_bound_val(LowerBounded, isl_dim_set, Dim,
                                         isl::val(Set.ctx(), High).release()));
}

isl::set quantifyUniversally(const isl::set &Set, unsigned Dim,
                             int64_t Extent) {
  isl::set Result = isl::set::empty(Set.space());
  for (const isl::set Piece : getBasicSets(Set)) {
    // A convex set that contains both endpoints contains all points between
    // them.
    isl::set Convex = manageOrThrow(
        Set.ctx(),
        isl_set_remove_divs_involving_dims(Piece.copy(), isl_dim_set, Dim, 1));
    if (Piece.involves_locals() && !Convex.is_subset(Piece))
      continue;
    Result = Result.unite(
        eliminateDim(boundDim(Convex, Dim, 0, 0), Dim)
            .intersect(eliminateDim(
                boundDim(Convex, Dim, Extent - 1, Extent - 1), Dim)));
  }
  return Result;
}

isl::map computeInnermostBound(const isl::set &Set, bool IsMax) {
  isl::map Values = manageOrThrow(
      Set.ctx(), isl_map_move_dims(isl_map_from_range(Set.copy()), isl_dim_in,
                                   0, isl_dim_out, 0, Set.tuple_dim() - 1));
  return (IsMax ? Values.lexmax() : Values.lexmin()).coalesce();
}

std::optional<std::pair<int64_t, int64_t>>
getConstantBounds(const isl::set &Set, unsigned Dim) {
  isl::val High = Set.dim_max_val(static_cast<int>(Dim));
  if (!High.is_int())
    return std::nullopt;
  isl::val Low = Set.dim_min_val(static_cast<int>(Dim));
  if (!Low.is_int())
    return std::nullopt;
  return std::pair(toInteger(Low), toInteger(High));
}

std::optional<int64_t> computeMaxInnermostExtent(const isl::set &Set) {
  unsigned Last = Set.tuple_dim() - 1;
  auto Range = getConstantBounds(
      restrictToEqualPrefix(Set.product(Set).unwrap(), Last).deltas(), Last);
  return Range ? std::optional(Range->second + 1) : std::nullopt;
}

isl::set computeExplicitDivisions(const isl::set &Set) {
  return manageOrThrow(Set.ctx(), isl_set_compute_divs(Set.copy()));
}

isl::set computeSimpleHull(const isl::set &Set) {
  return Set.n_basic_set() == 1 ? Set : Set.unshifted_simple_hull();
}

bool isTractable(const isl::set &Set, double MaxCoefficientProduct) {
  constexpr int MaxExistentials = 4;
  if (!Set.involves_locals())
    return true;
  return all_of(getBasicSets(Set), [&](const isl::basic_set &Piece) {
    int ExistentialCount = isl_basic_set_dim(Piece.get(), isl_dim_div);
    if (ExistentialCount > MaxExistentials)
      return false;
    std::vector<double> MaxCoefficients(ExistentialCount, 1);
    double MaxVariableCoefficient = 1;
    for (auto GetMatrix :
         {isl_basic_set_equalities_matrix, isl_basic_set_inequalities_matrix}) {
      std::unique_ptr<isl_mat, decltype(&isl_mat_free)> Matrix(
          GetMatrix(Piece.get(), isl_dim_div, isl_dim_set, isl_dim_param,
                    isl_dim_cst),
          isl_mat_free);
      if (!Matrix)
        isl::exception::throw_last_error(Set.ctx());
      auto GetMagnitude = [&](int Row, int Column) {
        return std::abs(isl_val_get_d(
            manageOrThrow(Set.ctx(),
                          isl_mat_get_element_val(Matrix.get(), Row, Column))
                .get()));
      };
      for (int Row : seq(isl_mat_rows(Matrix.get()))) {
        if (all_of(seq(ExistentialCount),
                   [&](int Column) { return GetMagnitude(Row, Column) == 0; }))
          continue;
        for (int Column : seq(isl_mat_cols(Matrix.get()) - 1)) {
          double &Maximum = Column < ExistentialCount ? MaxCoefficients[Column]
                                                      : MaxVariableCoefficient;
          Maximum = std::max(Maximum, GetMagnitude(Row, Column));
        }
      }
    }
    // isl's time grows with the determinant of the existentials' constraints.
    // One division of a sum of variables is cheap for any divisor.
    return (ExistentialCount <= 1 && MaxVariableCoefficient == 1) ||
           std::ranges::fold_left(MaxCoefficients, MaxVariableCoefficient,
                                  std::multiplies()) <= MaxCoefficientProduct;
  });
}

bool isUniverse(const isl::set &Set) {
  return toBoolOrThrow(Set.ctx(), isl_set_plain_is_universe(Set.get()));
}

bool involvesDims(const isl::set &Set, unsigned First, unsigned Count) {
  return toBoolOrThrow(
      Set.ctx(), isl_set_involves_dims(Set.get(), isl_dim_set, First, Count));
}

bool involvesDims(const isl::pw_aff &Function, unsigned First, unsigned Count) {
  return toBoolOrThrow(
      Function.ctx(),
      isl_pw_aff_involves_dims(Function.get(), isl_dim_in, First, Count));
}

std::optional<int64_t> getCoefficient(const isl::pw_aff &Function,
                                      unsigned Dim) {
  if (!involvesDims(Function, Dim))
    return 0;
  std::optional<int64_t> Result;
  bool IsUniform = true;
  Function.foreach_piece(
      [&](const isl::set &PieceDomain, const isl::multi_aff &Expression) {
        isl::aff Piece = Expression.at(0);
        int Position = static_cast<int>(Dim);
        isl::val Coefficient = manageOrThrow(
            Function.ctx(),
            isl_aff_get_coefficient_val(Piece.get(), isl_dim_in, Position));
        isl::aff Remainder = manageOrThrow(
            Function.ctx(),
            isl_aff_set_coefficient_si(Piece.copy(), isl_dim_in, Position, 0));
        IsUniform &= Coefficient.is_int() && !involvesDims(PieceDomain, Dim) &&
                     !involvesDims(isl::pw_aff(Remainder), Dim) &&
                     (!Result || Coefficient.eq(*Result));
        if (IsUniform)
          Result = toInteger(Coefficient);
      });
  return IsUniform ? Result : std::nullopt;
}

bool isPlainEqual(const isl::pw_aff &A, const isl::pw_aff &B) {
  return toBoolOrThrow(A.ctx(), isl_pw_aff_plain_is_equal(A.get(), B.get()));
}

std::optional<int64_t> getConstantDifference(const isl::pw_aff &A,
                                             const isl::pw_aff &B) {
  if (isPlainEqual(A, B))
    return 0;
  std::optional<isl::aff> Difference = getSingleAff(A.sub(B));
  if (!Difference || !Difference->is_cst())
    return std::nullopt;
  return toInteger(Difference->constant_val());
}

isl::set getIntervalPreimage(const isl::pw_aff &Function, const isl::aff &Low,
                             int64_t Count) {
  return Function.ge_set(Low).intersect(
      Function.lt_set(Low.add_constant(Count)));
}

isl::pw_aff truncateDims(const isl::pw_aff &Function, unsigned Dims) {
  return manageOrThrow(Function.ctx(),
                       isl_pw_aff_drop_dims(Function.copy(), isl_dim_in, Dims,
                                            getInputDimCount(Function) - Dims));
}

isl::set alignParameters(const isl::set &Set, const isl::space &Space) {
  return manageOrThrow(Set.ctx(),
                       isl_set_align_params(Set.copy(), Space.copy()));
}

isl::pw_aff alignParameters(const isl::pw_aff &Function,
                            const isl::space &Space) {
  return manageOrThrow(Function.ctx(),
                       isl_pw_aff_align_params(Function.copy(), Space.copy()));
}

template <typename Constrain>
static isl::map constrainPairs(const isl::map &Pairs, unsigned Dim,
                               Constrain Relation) {
  int Position = static_cast<int>(Dim);
  return manageOrThrow(Pairs.ctx(), Relation(Pairs.copy(), isl_dim_in, Position,
                                             isl_dim_out, Position));
}

isl::map restrictToZeroDistance(const isl::map &Pairs, unsigned Dim) {
  return constrainPairs(Pairs, Dim, isl_map_equate);
}

isl::map restrictToPositiveDistance(const isl::map &Pairs, unsigned Dim) {
  return constrainPairs(Pairs, Dim, isl_map_order_lt);
}

isl::map restrictToNegativeDistance(const isl::map &Pairs, unsigned Dim) {
  return constrainPairs(Pairs, Dim, isl_map_order_gt);
}

isl::map restrictToEqualPrefix(isl::map Pairs, unsigned Dims) {
  for (unsigned Dim = 0; Dim < Dims; ++Dim)
    Pairs = restrictToZeroDistance(Pairs, Dim);
  return Pairs;
}

} // namespace tessera
