#include "bootstrap/talos/image_cache.h"

#include "cluster/catalogue.h"
#include "core/archive.h"
#include "core/tasks.h"
#include "core/yaml.h"
#include "images/oci_archive.h"

namespace k8slab {
namespace {

std::string tag_in_release(Version talos, const std::string& image) {
  const auto& releases = catalogue().at("talos").at("images");
  std::string tag;
  for (const auto& release : keys_of(releases)) {
    if (Version::parse(release) <= talos) tag = releases.at(release).at(image).text;
  }
  return tag;
}

/// By their paths on the ISO.
std::map<std::string, Path> cache_files(const ContainerImage& image) {
  const ImageReference& reference = image.reference;
  const std::string registry =
      contains(reference.registry, ":") ? replace_all(reference.registry, ":", "_") + "_" : reference.registry;
  const std::string manifests = "imagecache/manifests/" + registry + "/" + reference.repository;
  std::map<std::string, Path> files{{"imagecache/blob/sha256-" + image.config.sha256, image.config.path}};
  for (const auto& layer : image.layers) files["imagecache/blob/sha256-" + layer.sha256] = layer.path;
  for (const auto& blob : {image.root, image.manifest}) files[manifests + "/digest/sha256-" + blob.sha256] = blob.path;
  if (reference.digest.empty()) files[manifests + "/reference/" + reference.tag] = image.root.path;
  return files;
}

void write_image_cache(std::vector<ContainerImage> images, const Cache& cache, const Path& path) {
  for_each_parallel(images, [&](ContainerImage& image) {
    for (const auto& layer : image.layers) cache.verify(layer.path);
    const Path folder = path.parent_path() / std::to_string(&image - images.data());
    std::filesystem::create_directory(folder);
    image = decompressed(image, folder);
  });
  std::map<std::string, Path> files;
  for (const auto& image : images) files.merge(cache_files(image));
  // Talos finds it by the start of its label.
  auto iso = ArchiveWriter::iso(path, "TALOS_IMAGES");
  for (const auto& [name, file] : files) iso.add_file(name, file);
  iso.finish();
}

}  // namespace

TalosImages talos_images(const Json& config, Version talos) {
  const auto image_of = [&](const std::string& section, const std::string& repository) {
    const std::string named = text_at(config, section + "/image");
    return named.empty() ? repository + ":" + tag_in_release(talos, Path(repository).filename()) : named;
  };
  const auto is_on = [&](const std::string& section) { return field_at(config, section + "/disabled") != true; };
  TalosImages images{{text_at(config, "/machine/kubelet/image")}};
  if (text_at(config, "/machine/type") != "worker") {
    images.services.push_back(image_of("/cluster/etcd", "registry.k8s.io/etcd"));
    for (const std::string section : {"/cluster/apiServer", "/cluster/controllerManager", "/cluster/scheduler"})
      images.static_pods.push_back(text_at(config, section + "/image"));
    Strings& shared = images.shared_pods = {"registry.k8s.io/pause:" + tag_in_release(talos, "pause")};
    if (is_on("/cluster/proxy")) shared.push_back(text_at(config, "/cluster/proxy/image"));
    if (is_on("/cluster/coreDNS")) shared.push_back(image_of("/cluster/coreDNS", "registry.k8s.io/coredns/coredns"));
    if (const std::string cni = text_at(config, "/cluster/network/cni/name"); cni.empty() || cni == "flannel")
      shared.push_back("ghcr.io/siderolabs/flannel:" + tag_in_release(talos, "flannel"));
  }
  // Where a patch has deleted the field, Talos chooses an image and pulls it.
  for (Strings* list : {&images.services, &images.static_pods, &images.shared_pods}) std::erase(*list, "");
  return images;
}

Path build_image_cache(const std::set<std::string>& references, Fetcher& fetcher) {
  std::vector<ContainerImage> images;
  for (const auto& reference : references) images.push_back({ImageReference::parse(reference)});
  for_each_parallel(images, [&](ContainerImage& it) { it = fetcher.container_image(it.reference.str()); });
  Strings recipe{"talos image cache 1"};
  for (const auto& image : images) recipe.push_back(image.reference.str() + " " + image.manifest.sha256);
  return fetcher.cache().derive(join(recipe, "\n"), [&](const Path& path) {
    run_step(fetcher.reporter(), "payload", "pack", [&] { write_image_cache(images, fetcher.cache(), path); });
  });
}

}  // namespace k8slab
