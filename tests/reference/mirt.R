# Fits the cases that regenerate.py passes, and prints their figures.
suppressMessages({library(mirt); library(jsonlite)})
arguments <- commandArgs(TRUE)
read <- function(name) read.csv(file.path(arguments[1], paste0(name, ".csv")), na.strings = c("", "-9"))
frames <- list(lsat6 = read("lsat6"), wellbeing = transform(read("wellbeing"), energy4 = 6 - energy4))

fits <- lapply(fromJSON(arguments[2], simplifyVector = FALSE), function(case) {
  d <- frames[[case$data]][grep(case$items, names(frames[[case$data]]))]
  invisible(capture.output(fit <- suppressMessages(eval(parse(text = case$call)))))
  fit
})

# Each graded item's slopes that are not 0 and then its intercepts, with their standard errors if there are any.
figures <- lapply(fits, function(fit) {
  items <- coef(fit, printSE = TRUE)[which(extract.mirt(fit, "itemtype") != "nominal")]
  kept <- lapply(items, function(own) unname(own[, grepl("^[ad]", colnames(own)) & own[1, ] != 0, drop = FALSE]))
  list(log_likelihood = as.numeric(logLik(fit)), items = kept)
})

graded <- fits$graded_with_gaps
people <- as.matrix(frames$wellbeing[1:40, paste0("calm", 1:4)])
score <- function(method) unname(fscores(graded, method, response.pattern = people, append_response.pattern = FALSE, quadpts = 121))
test <- function(fit, type) as.list(M2(fit, type = type, quadpts = 101)[1, 1:2])
others <- list(
  scores = list(eap = score("EAP"), map = score("MAP"), ml = score("ML")),
  information = testinfo(graded, matrix(-2:2)),
  marginal_reliability = marginal_rxx(graded),
  tests = list(two_parameter = test(fits$two_parameter, "M2*"), complete_graded = test(fits$complete_graded, "C2")),
  g2 = extract.mirt(fits$two_parameter, "G2"),
  item_fit = itemfit(fits$two_parameter, mincell = 0.01)[, c("S_X2", "df.S_X2")]
)
cat(toJSON(list(source = paste("mirt", packageVersion("mirt")), cases = figures, others = others), auto_unbox = TRUE, digits = I(9), na = "string"))
