# Is well-being one thing or three? Run it with: ogive run comparison.yaml
title: One factor or three (simulated data)
data: ../../specs/wellbeing.csv

common: |
  missing -9
  reverse energy4

models:
  one: |
    factor wellbeing: calm1 - social4
  three: |
    factor calm: calm1 - calm4
    factor energy: energy1 - energy4
    factor social: social1 - social4
  doublet: |
    factor calm: calm1 - calm4
    factor energy: energy1 - energy4
    factor social: social1 - social4
    free social1 <-> social2

compare:
  - [one, three]
  - [three, doublet]
