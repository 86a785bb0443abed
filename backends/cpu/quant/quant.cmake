# The quantized kernels, once for each set of integer instructions.

target_sources(cpu PRIVATE quant/recipes.cpp)
rafter_define_hash(quant/recipes.cpp RAFTER_QUANT_HASH
  kernels/vector.h quant/formats.h quant/gemv.h quant/lanes.h quant/peak.h quant/quant_set.h
  quant/recipes.cpp quant/scalar_steps.h quant/vector_steps.h)

function(add_quant_set isa symbol vector_bytes)
  # The loops that round activations are left to the compiler.
  if(vector_bytes GREATER 0)
    list(APPEND ARGN -ftree-vectorize)
  endif()
  compile_kernels(quant_${isa} quant/quant_set.cpp ${isa} ${symbol} ${vector_bytes} ${ARGN})
endfunction()

add_quant_set(scalar kQuantScalar 0)
if(x86)
  add_quant_set(sse2 kQuantSse2 16)
  add_quant_set(avx2 kQuantAvx2 32 -mavx2 -mfma -mf16c)
  add_quant_set(avx512 kQuantAvx512 64 -mavx512bw -mfma)
  add_quant_set(avx512_vnni kQuantVnni 64 -mavx512bw -mavx512vnni -mfma)
else()
  add_quant_set(neon kQuantNeon 16)
endif()
