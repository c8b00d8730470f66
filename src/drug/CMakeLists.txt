priorgraph_module(drug PUBLIC priorgraph_learn priorgraph_priors PRIVATE Boost::headers)
