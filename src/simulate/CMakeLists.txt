priorgraph_module(simulate PUBLIC priorgraph_features)
# Ranks on processors with and without fused multiply-add must draw the same counts.
target_compile_options(priorgraph_simulate PRIVATE -ffp-contract=off)
