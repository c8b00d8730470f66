#include "query_space.hpp"

#include <algorithm>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::annotate {

using compute::Matrix;

QuerySpace fit_query_space(compute::Device& device, const Model& model, const Encoded& sample,
                           std::span<const std::int32_t> batches,
                           std::span<const compute::Key> keys, Index batch_count, bool aligns) {
  const parallel::Comm& comm = device.comm();
  const Discriminant& discriminant = model.discriminant;
  QuerySpace space{.unaligned = make_scorer(device, discriminant)};
  space.alignment = aligns ? align(device, discriminant, sample.profiles, batches, batch_count)
                           : Alignment{Matrix(batch_count, model.axes.rows), space.unaligned};

  Matrix mean =
      features::group_means(comm, sample.profiles, std::vector<std::int32_t>(batches.size()), 1);
  space.mean = mean.values;
  Matrix shares(1, batch_count);
  for (const std::int32_t batch : batches) ++shares.values[batch];
  comm.sum_each<float>(shares.values);
  compute::add_scaled(mean, multiply(device, shares, space.alignment.shifts),
                      -1 / static_cast<float>(comm.sum<Index>(std::ssize(batches))));
  space.shifted_mean = mean.values;
  space.axes = features::components_about(device, sample.profiles, batches,
                                          origins_at(space.alignment.shifts, space.shifted_mean),
                                          std::vector(batch_count, 1.F), kGraphComponents)
                   .loadings;
  space.channels = fit_channels(device, model, sample.ranks, keys);
  return space;
}

QueryCoordinates project_query(compute::Device& device, const Model& model, const QuerySpace& space,
                               const Encoder& encoder, std::span<const Index> rows,
                               std::span<const std::int32_t> batches, parallel::Log& log) {
  const Index cells = std::ssize(rows);
  QueryCoordinates coordinates{.reference = Matrix(cells, model.axes.columns),
                               .own = Matrix(cells, space.axes.columns),
                               .scores = Matrix(cells, model.types.size()),
                               .unaligned_scores = Matrix(cells, model.types.size())};
  ChannelCoordinates channels(space.channels, cells);
  encoder.for_each_block(rows, log, [&](Index first, const Encoded& block) {
    const auto project = [&](Matrix& into, const std::vector<float>& centre,
                             const Matrix& loadings) {
      set_rows(into, first,
               project_from(device, block.profiles, batches.subspan(first),
                            origins_at(space.alignment.shifts, centre), loadings));
    };
    project(coordinates.reference, space.unaligned.centre, model.axes);
    project(coordinates.own, space.shifted_mean, space.axes);
    project(coordinates.scores, space.alignment.scorer.centre, space.alignment.scorer.weights);
    project(coordinates.unaligned_scores, space.unaligned.centre, space.unaligned.weights);
    channels.set_rows(device, first, block.ranks);
  });
  coordinates.channels = channels.take();
  return coordinates;
}

}  // namespace priorgraph::annotate
