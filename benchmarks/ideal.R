# Rscript ideal.R FOLDER MEMBERS SEED: times pscl::ideal with unit priors on FOLDER/votes.
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
cells <- readBin(path("votes"), "integer", file.size(path("votes")), size = 1)
votes <- matrix(cells, nrow = as.integer(arguments[2]), byrow = TRUE)
rolls <- pscl::rollcall(votes, yea = 1, nay = -1, missing = 0, notInLegis = 9)

set.seed(as.integer(arguments[3]))
used <- system.time(capture.output(
  fit <- pscl::ideal(rolls, d = 2, maxiter = 10000, burnin = 1000, thin = 5,
                     priors = list(xpv = 1, bpv = 1))
))
writeBin(c(used[["user.self"]] + used[["sys.self"]], aperm(fit$x)), path("draws"))
