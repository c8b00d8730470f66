// refuse_foreign_format.
#include <filesystem>

#include "formats.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

std::string shell_word(const std::string& path) {
  // Python and R would take a leading hyphen for an option.
  std::string word = path.starts_with('-') ? "'./" : "'";
  for (const char c : path) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string r_command(const std::string& load) {
  return "Rscript -e 'f <- commandArgs(TRUE); x <- " + load +
         "; if (inherits(x, \"Seurat\")) x <- Seurat::as.SingleCellExperiment(x); "
         "zellkonverter::writeH5AD(x, f[2])'";
}

std::string python_command(const std::string& module, const std::string& load) {
  return "python -c 'import sys, " + module + "; " + module + "." + load +
         ".write_h5ad(sys.argv[2])'";
}

}  // namespace

void refuse_foreign_format(const std::string& path) {
  std::filesystem::path name = path;
  if (!name.has_filename()) name = name.parent_path();
  const bool gzipped = name.extension() == ".gz";
  if (gzipped) name.replace_extension();
  const std::string extension = title_key(name.extension().string());
  const auto convert_by = [&](const std::string& command) {
    return InputError(path, "this format is not read directly. Convert it to h5ad with:\n  " +
                                command + " " + shell_word(path) + " " +
                                shell_word(name.replace_extension(".h5ad")));
  };
  std::error_code unknown;
  const auto holds = [&](const char* file) {
    return std::filesystem::exists(name / file, unknown);
  };
  if (extension == "rds") throw convert_by(r_command("readRDS(f[1])"));
  if (extension == "rdata" || extension == "rda") throw convert_by(r_command("get(load(f[1])[1])"));
  if (extension == "h5seurat") throw convert_by(r_command("SeuratDisk::LoadH5Seurat(f[1])"));
  if (extension == "h5mu")
    throw convert_by(python_command("mudata", "read_h5mu(sys.argv[1])[\"rna\"]"));
  if (extension == "zarr" || holds(".zgroup") || holds("zarr.json")) {
    throw convert_by(python_command("anndata", "read_zarr(sys.argv[1])"));
  }
  if (extension == "xlsx" || extension == "xls")
    throw InputError(path, "is a workbook; save its sheet as 'CSV UTF-8'");
  if (extension == "tar" || extension == "tgz" || extension == "zip" || extension == "bz2" ||
      extension == "xz" ||
      (gzipped && (extension == "h5ad" || extension == "h5" || extension == "loom"))) {
    throw InputError(path, "is an archive; unpack it first");
  }
}

}  // namespace priorgraph::io
