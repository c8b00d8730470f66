#include "query_space.hpp"

#include <algorithm>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/group_sums.hpp"

namespace priorgraph::annotate {

using compute::Matrix;

QuerySpace fit_query_space(compute::Device& device, const Model& model,
                           const compute::SparseRows& sample, std::span<const std::int32_t> batches,
                           std::span<const compute::Key> keys, Index batch_count, bool aligns) {
  const parallel::Comm& comm = device.comm();
  const Discriminant& discriminant = model.discriminant;
  const compute::SparseRows profiles =
      download(device, features::to_profiles(device, lend(device, sample), model.profile));
  QuerySpace space{.unaligned = make_scorer(device, discriminant)};
  space.alignment = aligns ? align(device, discriminant, profiles, batches, batch_count)
                           : Alignment{Matrix(batch_count, model.axes.rows), space.unaligned};

  Matrix mean =
      features::group_means(device, profiles, std::vector<std::int32_t>(batches.size()), 1);
  space.mean = mean.values;
  Matrix shares(1, batch_count);
  for (const std::int32_t batch : batches) ++shares.values[batch];
  comm.sum_each<float>(shares.values);
  compute::add_scaled(mean, multiply(device, shares, space.alignment.shifts),
                      -1 / static_cast<float>(comm.sum<Index>(std::ssize(batches))));
  space.shifted_mean = mean.values;
  space.axes = features::components_about(device, profiles, batches,
                                          origins_at(space.alignment.shifts, space.shifted_mean),
                                          std::vector(batch_count, 1.F), kGraphComponents)
                   .loadings;
  space.channels = fit_channels(device, model, sample, keys);
  return space;
}

QueryCoordinates project_query(compute::Device& device, const Model& model, const QuerySpace& space,
                               const features::Cells& cells, std::span<const std::int32_t> batches,
                               parallel::Log& log) {
  const auto from = [&](const std::vector<float>& centre, const Matrix& loadings) {
    return features::Projector(device, batches, origins_at(space.alignment.shifts, centre),
                               loadings);
  };
  features::Projector reference = from(space.unaligned.centre, model.axes);
  features::Projector own = from(space.shifted_mean, space.axes);
  features::Projector scores = from(space.alignment.scorer.centre, space.alignment.scorer.weights);
  features::Projector unaligned = from(space.unaligned.centre, space.unaligned.weights);
  ChannelCoordinates channels(device, space.channels, cells.count());
  device.comm().agree([&] {
    cells.for_each_block(device, [&](Index first, const compute::SparseView& block) {
      const compute::SparseArray profiles = features::to_profiles(device, block, model.profile);
      for (auto* projector : {&reference, &own, &scores, &unaligned})
        projector->add(first, profiles);
      channels.add(first, block);
      log.progress(first + block.rows, cells.count());
    });
  });
  return {std::move(reference).take(), std::move(own).take(), std::move(channels).take(),
          std::move(scores).take(), std::move(unaligned).take()};
}

}  // namespace priorgraph::annotate
