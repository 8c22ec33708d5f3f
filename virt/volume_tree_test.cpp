#include "virt/volume_tree.h"

#include <gtest/gtest.h>

#include "virt/volume_names.h"

namespace k8slab {
namespace {

const std::string own = snapshot_prefix("1");

std::string layer(int number) {
  return layer_volume(std::to_string(number));
}

/// The first lies on a base volume, and the disk on the last. Sizes are in MiB.
std::vector<Pool::Volume> chain_of(const std::vector<Bytes>& layers, Bytes disk) {
  std::vector<Pool::Volume> volumes{{"base", 600 * MiB}};
  for (const Bytes size : layers)
    volumes.push_back({layer(static_cast<int>(volumes.size())), size * MiB, "/pool/" + volumes.back().name});
  volumes.push_back({"disk", disk * MiB, "/pool/" + volumes.back().name});
  return volumes;
}

TEST(VolumeTree, MergesTheLayersThatMayBeOverwrittenAndNoOthers) {
  struct Row {
    const char* what;
    std::vector<Bytes> layers;
    Bytes disk;
    /// Further volumes, and the layer that each lies on.
    std::map<std::string, int> others;
    Strings merged;
  };
  const std::vector<Row> rows{
      {"no layer", {}, 32, {}, {}},
      {"the snapshot is deleted", {32}, 32, {}, {layer(1)}},
      {"the snapshot is kept", {32}, 32, {{own + "a", 1}}, {}},
      {"far larger than all above it", {1000, 32}, 32, {}, {layer(2)}},
      {"beneath a snapshot that will go next", {32, 32}, 32, {{own + "b", 2}}, {layer(2), layer(1)}},
      {"a clone needs them anyway", {32, 32}, 32, {{"clone", 2}}, {}},
      {"so does another cluster's snapshot", {32, 32}, 32, {{snapshot_prefix("2") + "a", 2}}, {}},
  };
  for (const auto& row : rows) {
    auto volumes = chain_of(row.layers, row.disk);
    for (const auto& [name, number] : row.others) volumes.push_back({name, 0, layer(number)});
    EXPECT_EQ(VolumeTree(volumes).layers_to_merge("disk", own), row.merged) << row.what;
  }
}

TEST(VolumeTree, MergesAllOfAChainThatIsGettingTooLong) {
  for (const std::size_t length : {13, 14}) {
    auto volumes = chain_of(std::vector<Bytes>(length, 1), 1);
    volumes.push_back({"clone", 0, volumes.back().backing});
    EXPECT_EQ(VolumeTree(volumes).layers_to_merge("disk", own).size(), length == 14 ? 14U : 0U);
  }
}

TEST(VolumeTree, ListsUnusedLayersFromTheTopDown) {
  auto volumes = chain_of({1, 1, 1}, 1);
  volumes.back().backing = layer(1);
  Strings names;
  for (const auto& volume : VolumeTree(volumes).unused_layers()) names.push_back(volume.name);
  EXPECT_EQ(names, (Strings{layer(3), layer(2)}));
}

}  // namespace
}  // namespace k8slab
