"""What the estimators are built from: blocks of samples, solvers, the loop over modes."""
