#include "polyhedral/support/Constraints.h"
#include <isl/constraint.h>
#include <memory>

namespace tessera {

std::vector<Constraint> getConstraints(const isl::basic_set &Piece) {
  std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)>
      List(isl_basic_set_get_constraint_list(Piece.get()),
           isl_constraint_list_free);
  if (!List)
    isl::exception::throw_last_error(Piece.ctx());
  std::vector<Constraint> Result;
  for (int Index = 0; Index < isl_constraint_list_size(List.get()); ++Index) {
    isl_constraint *C = isl_constraint_list_get_at(List.get(), Index);
    bool IsEquality = isl_constraint_is_equality(C) == isl_bool_true;
    isl_aff *Value = isl_constraint_get_aff(C);
    isl_constraint_free(C);
    Result.push_back({isl::manage(Value), IsEquality});
  }
  return Result;
}

} // namespace tessera
