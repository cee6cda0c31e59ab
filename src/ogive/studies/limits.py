"""The sizes past which a study or a simulation is refused. They stand in docs/limits.md too."""

STUDY_BYTES = 1_000_000
STUDY_FITS = 2_000
KEPT_FIGURES = 250_000_000
SIMULATED_ANSWERS = 200_000_000
