# Runs an R peer: Rscript annotate.R PEER REFERENCE QUERY LABELS OUTPUT.csv
# The files are h5ad with a CSR matrix and categorical labels.
suppressPackageStartupMessages({
  library(Matrix)
  library(rhdf5)
})

read_cells <- function(path) {
  part <- function(name) as.vector(h5read(path, name, bit64conversion = "double"))
  genes <- toupper(part(paste0("var/", h5readAttributes(path, "var")[["_index"]])))
  offsets <- as.integer(part("X/indptr"))
  cells <- new("dgCMatrix",
    i = as.integer(part("X/indices")), p = offsets, x = as.double(part("X/data")),
    Dim = c(length(genes), length(offsets) - 1L),
    Dimnames = list(genes, paste0(basename(path), seq_len(length(offsets) - 1)))
  )
  notes <- if ("uns" %in% h5ls(path, recursive = FALSE)$name) h5read(path, "uns")
  if (identical(as.vector(notes$values), "log")) {
    cells@x <- expm1(cells@x * if (grepl("log2", notes$note)) log(2) else 1)
  }
  cells
}

# Shared genes, with repeats summed, as log(1 + counts per 10,000).
normalise <- function(cells, genes) {
  if (anyDuplicated(rownames(cells))) {
    cells <- fac2sparse(factor(rownames(cells), levels = genes), drop.unused.levels = FALSE) %*% cells
  } else if (!identical(rownames(cells), genes)) {
    cells <- cells[genes, ]
  }
  cells@x <- log1p(cells@x * rep(1e4 / pmax(colSums(cells), 1e-9), diff(cells@p)))
  cells
}

run_singler <- function(reference, query, labels) {
  cores <- parallel::detectCores()
  result <- SingleR::SingleR(query, reference, labels,
    de.method = "wilcox", num.threads = cores,
    # Its manual advises this for large single-cell references.
    aggr.ref = length(labels) > 20000
  )
  data.frame(best_label = result$labels, novelty = -apply(result$scores, 1, max))
}

run_seurat <- function(reference, query, labels) {
  suppressPackageStartupMessages(library(Seurat))
  future::plan("multicore", workers = parallel::detectCores())
  options(future.globals.maxSize = Inf)
  reference <- FindVariableFeatures(CreateSeuratObject(reference), selection.method = "disp")
  anchors <- FindTransferAnchors(reference, CreateSeuratObject(query), dims = 1:30, verbose = FALSE)
  result <- TransferData(anchors, labels, dims = 1:30, verbose = FALSE)
  data.frame(best_label = result$predicted.id, novelty = -result$prediction.score.max)
}

given <- commandArgs(trailingOnly = TRUE)
reference <- read_cells(given[2])
query <- read_cells(given[3])
column <- h5read(given[2], paste0("obs/", given[4]))
labels <- as.vector(column$categories)[as.integer(column$codes) + 1]
genes <- intersect(rownames(reference), rownames(query))
reference <- normalise(reference, genes)
query <- normalise(query, genes)
run <- list(singler = run_singler, seurat = run_seurat)[[given[1]]]
write.csv(run(reference, query, labels), given[5], row.names = FALSE)
