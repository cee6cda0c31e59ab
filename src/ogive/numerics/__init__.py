"""The mathematics that the stages share: implied moments, losses, covariances of statistics and derivatives."""
