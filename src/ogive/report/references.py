"""The works that a methods paragraph may cite, under the names by which it cites them."""

REFERENCES = {
    "Asparouhov & Muthén, 2010": "Asparouhov, T., & Muthén, B. (2010). Simple second order chi-square correction. "
    "Mplus technical appendix.",
    "Bock & Aitkin, 1981": "Bock, R. D., & Aitkin, M. (1981). Marginal maximum likelihood estimation of item "
    "parameters: Application of an EM algorithm. Psychometrika, 46, 443-459.",
    "Buja & Eyuboglu, 1992": "Buja, A., & Eyuboglu, N. (1992). Remarks on parallel analysis. "
    "Multivariate Behavioral Research, 27, 509-540.",
    "Cai & Monroe, 2014": "Cai, L., & Monroe, S. (2014). A new statistic for evaluating item response theory models "
    "for ordinal data. CRESST Report 839.",
    "Green & Yang, 2009": "Green, S. B., & Yang, Y. (2009). Reliability of summed item scores using structural "
    "equation modeling: An alternative to coefficient alpha. Psychometrika, 74, 155-167.",
    "Louis, 1982": "Louis, T. A. (1982). Finding the observed information matrix when using the EM algorithm. "
    "Journal of the Royal Statistical Society, Series B, 44, 226-233.",
    "Maydeu-Olivares & Joe, 2005": "Maydeu-Olivares, A., & Joe, H. (2005). Limited- and full-information estimation "
    "and goodness-of-fit testing in 2^n contingency tables: A unified framework. "
    "Journal of the American Statistical Association, 100, 1009-1020.",
    "Muthén, 1984": "Muthén, B. (1984). A general structural equation model with dichotomous, ordered categorical, "
    "and continuous latent variable indicators. Psychometrika, 49, 115-132.",
    "Olsson, 1979": "Olsson, U. (1979). Maximum likelihood estimation of the polychoric correlation coefficient. "
    "Psychometrika, 44, 443-460.",
    "Olsson, Drasgow & Dorans, 1982": "Olsson, U., Drasgow, F., & Dorans, N. J. (1982). The polyserial correlation "
    "coefficient. Psychometrika, 47, 337-347.",
    "Orlando & Thissen, 2000": "Orlando, M., & Thissen, D. (2000). Likelihood-based item-fit indices for dichotomous "
    "item response theory models. Applied Psychological Measurement, 24, 50-64.",
    "Satorra, 2000": "Satorra, A. (2000). Scaled and adjusted restricted tests in multi-sample analysis of moment "
    "structures. In Innovations in multivariate statistical analysis (pp. 233-247). Kluwer.",
    "Satorra & Bentler, 1994": "Satorra, A., & Bentler, P. M. (1994). Corrections to test statistics and standard "
    "errors in covariance structure analysis. In Latent variables analysis (pp. 399-419). Sage.",
    "Savalei, 2021": "Savalei, V. (2021). Improving fit indices in structural equation modeling with categorical "
    "data. Multivariate Behavioral Research, 56, 390-407.",
    "Takane & de Leeuw, 1987": "Takane, Y., & de Leeuw, J. (1987). On the relationship between item response theory "
    "and factor analysis of discretized variables. Psychometrika, 52, 393-408.",
    "Wu & Estabrook, 2016": "Wu, H., & Estabrook, R. (2016). Identification of confirmatory factor analysis models of "
    "different levels of invariance for ordered categorical outcomes. Psychometrika, 81, 1014-1045.",
}
