# LLVM's scalar lowering knows only the bit cast between vectors and tiles.
s/(tail )?call x86_amx @llvm.x86.cast.vector.to.tile.v256i32\((.*)\).*/bitcast \2 to x86_amx/
s/(tail )?call <256 x i32> @llvm.x86.cast.tile.to.vector.v256i32\((.*)\).*/bitcast \2 to <256 x i32>/
/call x86_amx @llvm.x86.tdp/i call void @count_tile_product()
# No tile configuration is loaded, and the processor may lack the instruction.
s/"sttilecfg \(\$0\)"/"movb $$0, ($0)"/
$a declare void @count_tile_product()
