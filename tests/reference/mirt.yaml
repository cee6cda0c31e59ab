# Each case is one model under the logit link, as a spec and as a call of mirt on the frame `d` of its items.
two_parameter:
  data: lsat6
  items: item
  spec: "factor f: item1 - item5"
  call: mirt(d, 1, SE = TRUE, TOL = 1e-8)
rasch:
  data: lsat6
  items: item
  spec: "factor f: item1 - item5\nequal f -> item1 - item5"
  call: mirt(d, "F = 1-5 \n CONSTRAIN = (1-5, a1)", SE = TRUE, TOL = 1e-8)
graded_with_gaps:
  data: wellbeing
  items: calm
  spec: "factor f: calm1 - calm4"
  call: mirt(d, 1, SE = TRUE, TOL = 1e-8)
complete_graded:
  data: wellbeing
  items: calm|energy
  spec: "factor f: calm1 - energy4\ndeletion listwise"
  call: mirt(na.omit(d), 1, SE = TRUE, TOL = 1e-8)
correlated:
  data: wellbeing
  items: calm|energy
  spec: "factor f: calm1 - calm4\nfactor g: energy1 - energy4\nfree f -> energy1"
  call: mirt(d, "F = 1-5 \n G = 5-8 \n COV = F*G", SE = TRUE, TOL = 1e-7, quadpts = 41)
bifactor:
  data: wellbeing
  items: calm|energy|social
  spec: "factor g: calm1 - social4\nfactor a: calm1 - calm4\nfactor b: energy1 - energy4\nfactor c: social1 - social4\northogonal"
  call: bfactor(d, rep(1:3, each = 4), TOL = 1e-7, quadpts = 31, technical = list(NCYCLES = 5000))
nominal_and_graded:
  data: wellbeing
  items: calm
  spec: "factor f: calm1 - calm4\nnominal calm3 calm4"
  call: mirt(d, 1, c("graded", "graded", "nominal", "nominal"), TOL = 1e-8)
