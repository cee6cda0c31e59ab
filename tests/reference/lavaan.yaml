# Each case is one model, as a spec and as a call of lavaan. regenerate.py runs the calls and writes lavaan.json.
# The R side has `wellbeing` (missing codes blanked, energy4 reversed, dummies made), `abilities` and `lsat6`.
lsat6_dwls: &lsat
  data: lsat6
  spec: "factor f: item1 - item5"
  model: f =~ item1 + item2 + item3 + item4 + item5
  options: ordered = TRUE
lsat6_wls:
  <<: *lsat
  more: estimator wls
  options: ordered = TRUE, estimator = "WLS"
lsat6_uls:
  <<: *lsat
  more: estimator uls
  options: ordered = TRUE, estimator = "ULSMV"
pairwise: &three
  data: wellbeing
  spec: &three_spec |
    factor calm: calm1 - calm4
    factor energy: energy1 - energy4
    factor social: social1 - social4
  model: &three_model |
    calm =~ calm1 + calm2 + calm3 + calm4
    energy =~ energy1 + energy2 + energy3 + energy4
    social =~ social1 + social2 + social3 + social4
  options: ordered = TRUE, missing = "pairwise"
listwise_wls:
  <<: *three
  more: "deletion listwise\nestimator wls"
  options: ordered = TRUE, estimator = "WLS"
theta_with_residual_covariance:
  <<: *three
  more: "parameterization theta\nfree social1 <-> social2"
  more_model: social1 ~~ social2
  options: ordered = TRUE, missing = "pairwise", parameterization = "theta"
second_order:
  <<: *three
  more: "factor g: calm energy social"
  more_model: g =~ calm + energy + social
bifactor:
  <<: *three
  more: "factor g: calm1 - social4\northogonal"
  more_model: g =~ calm1 + calm2 + calm3 + calm4 + energy1 + energy2 + energy3 + energy4 + social1 + social2 + social3 + social4
  options: ordered = TRUE, missing = "pairwise", orthogonal = TRUE
weights:
  <<: *three
  more: "weight w\ndeletion listwise"
  options: ordered = TRUE, sampling.weights = "w"
clusters:
  <<: *three
  more: "cluster school\ndeletion listwise"
  options: ordered = TRUE, cluster = "school"
groups:
  <<: *three
  more: groups site
  options: ordered = TRUE, missing = "pairwise", group = "site", group.label = c("north", "south")
constraints:
  data: wellbeing
  spec: |
    factor calm: calm1 - calm4
    equal calm -> calm1 calm2
    constrain [calm -> calm4] = [calm -> calm3] ^ 2 + 0.2
    equal threshold(calm1 calm2, 2)
  model: |
    calm =~ a*calm1 + a*calm2 + c*calm3 + d*calm4
    d == c^2 + 0.2
    calm1 | t1 + b*t2 + t3 + t4
    calm2 | t1 + b*t2 + t3 + t4
  options: ordered = TRUE, missing = "pairwise"
covariates:
  data: wellbeing
  spec: |
    factor calm: calm1 - calm4
    factor energy: energy1 - energy4
    regress calm: age w
    regress energy: calm age
    define indirect = [age -> calm] * [calm -> energy]
  model: |
    calm =~ calm1 + calm2 + calm3 + calm4
    energy =~ energy1 + energy2 + energy3 + energy4
    calm ~ a*age + w
    energy ~ b*calm + age
    indirect := a*b
  options: ordered = items(wellbeing)[1:8], missing = "pairwise"
ordinal_mediator:
  data: wellbeing
  spec: "regress calm1: age\nregress calm2: calm1\nregress calm3: calm2 calm1"
  more: parameterization theta
  model: "calm1 ~ age\ncalm2 ~ calm1\ncalm3 ~ calm2 + calm1"
  options: ordered = c("calm1", "calm2", "calm3"), missing = "pairwise", parameterization = "theta"
mixed: &mixed
  data: abilities
  spec: |
    factor verbal: verbal1 - verbal3
    factor number: number1 - number3
    factor skill: task1 - task3
  more: deletion listwise
  model: |
    verbal =~ verbal1 + verbal2 + verbal3
    number =~ number1 + number2 + number3
    skill =~ task1 + task2 + task3
  options: ordered = c("task1", "task2", "task3")
mixed_pairwise:
  <<: *mixed
  more: ""
  options: ordered = c("task1", "task2", "task3"), missing = "pairwise"
mixed_covariates:
  <<: *mixed
  more: "deletion listwise\nregress skill: hours verbal number"
  more_model: skill ~ hours + verbal + number
ml: &continuous
  data: abilities
  spec: "factor verbal: verbal1 - verbal3\nfactor number: number1 - number3"
  more: deletion listwise
  model: "verbal =~ verbal1 + verbal2 + verbal3\nnumber =~ number1 + number2 + number3"
  options: likelihood = "wishart", meanstructure = TRUE
gls:
  <<: *continuous
  more: "deletion listwise\nestimator gls"
  options: estimator = "GLS", meanstructure = TRUE
satorra_bentler:
  <<: *continuous
  more: "deletion listwise\nrobust"
  options: likelihood = "wishart", estimator = "MLM"
continuous_wls:
  <<: *continuous
  more: "deletion listwise\nestimator wls"
  options: estimator = "WLS", meanstructure = TRUE
full_information:
  <<: *continuous
  more: "regress number: verbal hours"
  more_model: number ~ verbal + hours
  options: missing = "ml"
robust_full_information:
  <<: *continuous
  more: robust
  options: missing = "ml", se = "robust.huber.white", test = "yuan.bentler", h1.information = c("structured", "unstructured")
