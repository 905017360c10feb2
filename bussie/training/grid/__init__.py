"""The grid paper: NCA, a cubic SVM, INCA and a network trained by scaled conjugate gradient."""
