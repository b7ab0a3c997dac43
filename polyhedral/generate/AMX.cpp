#include "polyhedral/generate/AMX.h"
#include "polyhedral/generate/Widener.h"
#include "polyhedral/transform/RegisterTile.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace tessera {

static constexpr int64_t RowBytes = 4 * AMXTileRows;
/// The order of the axes.
enum : uint8_t { RowAxis, ReductionAxis, LaneAxis };

static Intrinsic::ID getDotIntrinsic(DotKind Kind, bool IsSwapped) {
  if (Kind == DotKind::MixedBytes)
    return IsSwapped ? Intrinsic::x86_tdpbsud_internal
                     : Intrinsic::x86_tdpbusd_internal;
  if (Kind == DotKind::BFloatPairs)
    return Intrinsic::x86_tdpbf16ps_internal;
  return Kind == DotKind::SignedBytes ? Intrinsic::x86_tdpbssd_internal
                                      : Intrinsic::x86_tdpbuud_internal;
}

void emitAMXProduct(CodeGenContext &F, const VectorStatement &Stmt,
                    function_ref<void(function_ref<void()>)> EmitLoop) {
  IRBuilder<> &B = F.B;
  const Statement &S = *Stmt.Source;
  const Operation &Dot = S.Ops[S.getEffect().Operands[0]];
  bool IsSwapped = Stmt.Ops[Dot.Operands[1]].Varies[LaneAxis];
  Value *Shape[] = {B.getInt16(AMXTileRows), B.getInt16(RowBytes)};
  Type *TileVector =
      FixedVectorType::get(B.getInt32Ty(), AMXTileRows * AMXTileRows);
  auto LoadTile = [&](Value *Address, Value *Stride) {
    return B.CreateIntrinsic(Intrinsic::x86_tileloadd64_internal,
                             {Shape[0], Shape[1], Address, Stride});
  };
  // As in Clang's own code, a loop-carried tile is held as a vector.
  auto StoreSlot = [&](Value *Tile, Value *Slot) {
    B.CreateStore(B.CreateIntrinsic(Intrinsic::x86_cast_tile_to_vector,
                                    {TileVector}, {Tile}),
                  Slot);
  };
  auto LoadSlot = [&](Value *Slot) {
    return B.CreateIntrinsic(Intrinsic::x86_cast_vector_to_tile, {TileVector},
                             {B.CreateLoad(TileVector, Slot)});
  };

  struct Accumulator {
    int64_t Row;
    int64_t Lane;
    Value *Memory;
    Value *Slot;
  };
  ArrayStorage &Accumulators = F.Arrays[S.getEffect().Element->Array];
  SmallVector<Accumulator> Sums;
  for (int64_t Row = 0; Row < Stmt.Axes[RowAxis].Extent; Row += AMXTileRows)
    for (int64_t Lane = 0; Lane < Stmt.Axes[LaneAxis].Extent;
         Lane += AMXTileRows) {
      Sums.push_back({Row, Lane,
                      getAccumulatorAddress(F, Accumulators, Row, Lane),
                      F.createAlloca(TileVector)});
      StoreSlot(LoadTile(Sums.back().Memory, F.getInt(2 * RowBytes)),
                Sums.back().Slot);
    }
  EmitLoop([&] {
    Widener Addresses(F, Stmt);
    std::map<std::vector<int64_t>, Value *> Loaded[2];
    auto LoadOperand = [&](bool IsLaneOperand,
                           const std::vector<int64_t> &Point) {
      OpId Id = Dot.Operands[1 + (IsLaneOperand != IsSwapped)];
      Value *&Tile = Loaded[IsLaneOperand][Point];
      if (!Tile)
        Tile = LoadTile(Addresses.emitAddress(Id, Point),
                        Addresses.getByteStride(
                            Id, IsLaneOperand ? ReductionAxis : RowAxis));
      return Tile;
    };
    for (const Accumulator &Sum : Sums)
      StoreSlot(
          B.CreateIntrinsic(getDotIntrinsic(Dot.Product, IsSwapped),
                            {Shape[0], Shape[1], Shape[1], LoadSlot(Sum.Slot),
                             LoadOperand(false, {Sum.Row, 0, 0}),
                             LoadOperand(true, {0, 0, Sum.Lane})}),
          Sum.Slot);
  });
  for (const Accumulator &Sum : Sums)
    B.CreateIntrinsic(Intrinsic::x86_tilestored64_internal,
                      {Shape[0], Shape[1], Sum.Memory, F.getInt(2 * RowBytes),
                       LoadSlot(Sum.Slot)});
}

Value *getAccumulatorAddress(CodeGenContext &F, ArrayStorage &Accumulators,
                             int64_t Row, int64_t Lane) {
  AllocaInst *&Block = Accumulators.Registers[{}];
  if (!Block) {
    Block = F.createAlloca(
        ArrayType::get(F.B.getInt32Ty(), 4 * AMXTileRows * AMXTileRows));
    Block->setAlignment(Align(RowBytes));
  }
  return F.B.CreateConstGEP1_64(F.B.getInt32Ty(), Block,
                                2 * AMXTileRows * Row + Lane);
}

} // namespace tessera
