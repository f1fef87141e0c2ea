"""What every task learns with: folds, calibration and progress."""
