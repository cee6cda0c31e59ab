# How many people does it take to tell two close factors from one? Run it with: ogive run power.yaml
title: Power to reject one factor

common: |
  binary y1 - y8

simulate:
  populations:
    single: |
      factor a: y1 - y8
      fix a -> y1 - y8 = 0.7
    close: |
      factor a: y1 - y4
      factor b: y5 - y8
      fix a -> y1 - y4, b -> y5 - y8 = 0.7
      fix a <-> b = 0.8
  cases: [200, 500, 1000]
  replicates: 200
  seed: 1

models:
  one: |
    factor a: y1 - y8

estimators: [dwls, uls]
