"""Restates an estimator's trees and coefficients in terms of the user's raw columns."""
