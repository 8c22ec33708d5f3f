#include "virt/volume_tree.h"

#include <algorithm>

#include "virt/volume_names.h"

namespace k8slab {

VolumeTree::VolumeTree(const std::vector<Pool::Volume>& volumes) {
  for (const auto& volume : volumes) {
    volumes_[volume.name] = volume;
    users_[volume.backing.filename()].push_back(volume.name);
  }
}

Bytes VolumeTree::size_of(const std::string& volume) const {
  return volumes_.contains(volume) ? volumes_.at(volume).allocation : 0;
}

Strings VolumeTree::users_of(const std::string& volume) const {
  return users_.contains(volume) ? users_.at(volume) : Strings();
}

Strings VolumeTree::layers_beneath(const std::string& volume) const {
  Strings layers;
  for (std::string above = volume; volumes_.contains(above); above = layers.back()) {
    const std::string backing = volumes_.at(above).backing.filename();
    if (!is_layer(backing) || std::ranges::count(layers, backing) > 0) break;
    layers.push_back(backing);
  }
  return layers;
}

std::vector<Pool::Volume> VolumeTree::unused_layers() const {
  std::set<std::string> needed;
  for (const auto& [name, volume] : volumes_) {
    if (!is_layer(name)) std::ranges::move(layers_beneath(name), std::inserter(needed, needed.end()));
  }
  std::vector<Pool::Volume> unused;
  for (const auto& [name, volume] : volumes_) {
    if (is_layer(name) && !needed.contains(name)) unused.push_back(volume);
  }
  std::ranges::stable_sort(unused, std::greater(), [&](const auto& it) { return layers_beneath(it.name).size(); });
  return unused;
}

Strings VolumeTree::layers_to_merge(const std::string& disk, const std::string& own_snapshots) const {
  Strings layers = layers_beneath(disk);
  // libvirt 10.8 to 11.10 cannot start a domain on a chain of about 25.
  constexpr std::size_t most_layers = 14;
  if (layers.size() >= most_layers) return layers;

  // A layer with one user has lost its snapshot, and what lies on it may have overwritten all its data. It stays only
  // if it is far larger than that, so such layers together take less than twice the largest, and copying is rare.
  std::size_t count = 0;
  Bytes above = size_of(disk);
  for (std::size_t index = 0; index < layers.size(); ++index) {
    const Strings users = users_of(layers[index]);
    const bool is_shared =
        std::ranges::count_if(users, [&](const auto& it) { return !it.starts_with(own_snapshots); }) > 1;
    if (is_shared) break;
    const Bytes size = size_of(layers[index]);
    if (users.size() == 1 && size <= 2 * above) count = index + 1;
    above += size;
  }
  layers.resize(count);
  return layers;
}

}  // namespace k8slab
