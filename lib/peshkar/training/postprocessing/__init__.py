"""Steps on a trained model: pruning, quantisation, CRF fitting, role balancing and calibration."""
