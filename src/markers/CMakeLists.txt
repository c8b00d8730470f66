priorgraph_module(markers PUBLIC priorgraph_features)
# Lets the compiler vectorise sums and exp. The weight decay keeps every value finite.
set_source_files_properties(skip_gram.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math")
