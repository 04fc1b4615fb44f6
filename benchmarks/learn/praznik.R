# Usage: Rscript praznik.R FOLDER ROWS PICKS THREADS
# Prints a line for each method: its name, the median seconds, the picks from 0, and their scores.

library(praznik)

arguments <- commandArgs(trailingOnly = TRUE)
numbers <- as.integer(arguments[2:4])
read_bytes <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "integer", file.size(path), size = 1, signed = FALSE)
}

# Factors are what praznik takes without converting, so making them is not timed.
features <- as.data.frame(lapply(as.data.frame(matrix(read_bytes("X"), numbers[1])), factor))
target <- factor(read_bytes("y"))

cat("version", as.character(packageVersion("praznik")), "\n")
methods <- list(mrmr = MRMR, jmi = JMI, disr = DISR)
for (name in names(methods)) {
  run <- function() methods[[name]](features, target, k = numbers[2], threads = numbers[3])
  found <- run()
  seconds <- median(replicate(7, system.time(run())[["elapsed"]]))
  cat(name, seconds, found$selection - 1, sprintf("%.17g", found$score), "\n")
}
