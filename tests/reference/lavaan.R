# Fits the cases that regenerate.py passes, and prints their figures under Ogive's names.
suppressMessages({library(lavaan); library(semTools); library(jsonlite)})
arguments <- commandArgs(TRUE)
read <- function(name) read.csv(file.path(arguments[1], paste0(name, ".csv")), na.strings = c("", "-9"))
items <- function(frame) grep("^(calm|energy|social)", names(frame), value = TRUE)
lsat6 <- read("lsat6"); abilities <- read("abilities"); wellbeing <- read("wellbeing")
wellbeing$energy4 <- 6 - wellbeing$energy4

parameters <- function(fit) {
  table <- parameterEstimates(fit, standardized = TRUE)
  table <- table[table$op %in% c("=~", "~", "~~", "|", ":=") | (table$op == "~1" & table$se > 0), ]
  table <- table[!(table$op == "~~" & table$lhs %in% lavNames(fit, "ov.x") & fit@Model@conditional.x), ]
  name <- with(table, ifelse(op == "=~", paste(lhs, "->", rhs), ifelse(op == "~", paste(rhs, "->", lhs),
    ifelse(op == "~~", paste(lhs, "<->", rhs), ifelse(op == "|", sprintf("threshold(%s, %s)", lhs, substring(rhs, 2)),
    ifelse(op == "~1", sprintf("mean(%s)", lhs), lhs))))))
  if (!is.null(table$group)) name <- paste(name, "in", lavInspect(fit, "group.label")[table$group])
  kept <- table$se > 0
  setNames(Map(c, table$est, table$se, table$std.all), name)[kept]
}

measures <- function(fit) {
  all <- fitMeasures(fit)
  suffix <- if ("chisq.scaled" %in% names(all)) ".scaled" else ""
  wanted <- c(chi_square = "chisq", df = "df", rmsea = "rmsea", rmsea_lower = "rmsea.ci.lower",
              rmsea_upper = "rmsea.ci.upper", cfi = "cfi", tli = "tli", baseline_chi_square = "baseline.chisq")
  figures <- setNames(all[paste0(wanted, suffix)], names(wanted))
  if (suffix != "") figures <- c(figures, rmsea_robust = all[["rmsea.robust"]], cfi_robust = all[["cfi.robust"]])
  if (all(lavNames(fit) %in% lavNames(fit, "ov.ord"))) figures <- c(figures, srmr = all[["srmr"]])
  if (lavInspect(fit, "options")$missing == "ml") figures <- c(figures, log_likelihood = all[["logl"]], aic = all[["aic"]])
  as.list(figures[!is.na(figures)])
}

fits <- lapply(fromJSON(arguments[2], simplifyVector = FALSE), function(case) {
  model <- paste(case$model, case$more_model, sep = "\n")
  suppressWarnings(eval(parse(text = sprintf("sem(model, %s, std.lv = TRUE, %s)", case$data, case$options))))
})
figures <- lapply(fits, function(fit) list(fit = measures(fit), parameters = parameters(fit)))

difference <- function(restricted, general) {
  test <- lavTestLRT(restricted, general, method = "satorra.2000")
  list(chi_square = test[2, "Chisq diff"], df = test[2, "Df diff"])
}
three <- paste(sprintf("%s =~ %s", c("calm", "energy", "social"), tapply(items(wellbeing), rep(1:3, each = 4), paste, collapse = " + ")), collapse = "\n")
levels <- c("configural", "thresholds", "loadings", "intercepts", "residuals")
steps <- lapply(seq_along(levels), function(k) measEq.syntax(three, data = wellbeing, ordered = items(wellbeing),
  parameterization = "theta", ID.fac = "std.lv", ID.cat = "Wu.Estabrook.2016", group = "site", missing = "pairwise",
  group.label = c("north", "south"), group.equal = c("", levels[-1])[seq_len(k)], return.fit = TRUE))
explored <- function(rotation, ...) {
  fit <- efa(wellbeing[items(wellbeing)], 3, ordered = TRUE, missing = "pairwise", rotation = list(rotation, ...),
             output = "lavaan", se = "robust.sem")
  table <- subset(parameterEstimates(fit), op == "=~")
  list(estimate = matrix(table$est, 12), se = matrix(table$se, 12), chi_square = fitMeasures(fit, "chisq.scaled")[[1]])
}
others <- list(
  rotations = list(oblimin = explored("oblimin"), geomin = explored("geomin", geomin.epsilon = 0.001),
                   varimax = explored("varimax", row.weights = "kaiser")),
  promax = unclass(promax(explored("varimax")$estimate)$loadings),
  steps = setNames(lapply(2:5, function(k) difference(steps[[k]], steps[[k - 1]])), levels[-1]),
  difference = difference(fits$pairwise, fits$theta_with_residual_covariance),
  omega = as.list(unlist(compRelSEM(fits$pairwise))),
  omega_hierarchical = unlist(compRelSEM(fits$bifactor))[["g"]],
  residual_z = lavResiduals(fits$pairwise, type = "raw")$cov.z[, 1],
  correlation_errors = sqrt(diag(lavInspect(fits$pairwise, "gamma"))[49:59] / 1199)
)
versions <- sprintf("lavaan %s, semTools %s", packageVersion("lavaan"), packageVersion("semTools"))
cat(toJSON(list(source = versions, cases = figures, others = others), auto_unbox = TRUE, digits = I(7)))
