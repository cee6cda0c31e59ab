"""The customary numbers that several stages and the report share."""

import math

Z_95 = 1.959963984540054
LOGISTIC_VARIANCE = math.pi**2 / 3
LOGISTIC_DEVIATION = math.sqrt(LOGISTIC_VARIANCE)
GUMBEL_VARIANCE = LOGISTIC_VARIANCE / 2
LOGISTIC_FACTOR = 1.702  # Brings the logistic curve nearest to the normal ogive.
SALIENT = 0.3  # A standardised loading of this size is worth showing.
CLOSE_RMSEA, CLOSE_CFI, CLOSE_SRMR = 0.06, 0.95, 0.08  # Hu & Bentler (1999).
