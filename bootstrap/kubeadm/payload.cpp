#include "bootstrap/kubeadm/payload.h"

#include <algorithm>

#include "bootstrap/kubeadm/config.h"
#include "bootstrap/kubeadm/vip.h"
#include "cluster/catalogue.h"
#include "core/archive.h"
#include "core/error.h"
#include "core/tasks.h"
#include "images/oci_archive.h"

namespace k8slab {
namespace {

struct Program {
  std::string name;
  std::string folder;
  Source source;
  bool is_optional = false;
  Blob blob;
};

struct Image {
  std::string place;
  std::string reference;
  ContainerImage content;
};

std::vector<Program> programs_of(const Cluster& cluster) {
  std::vector<Program> programs{{"kubeadm", "bin"}, {"kubelet", "bin"}, {"kubectl", "bin"}, {"cni-plugins", "cni"}};
  for (const auto& name : downloads_of_runtime(cluster)) programs.push_back({name, "runtime"});
  for (auto& program : programs) {
    program.source = program_source(cluster, program.name);
    program.is_optional = is_optional_program(cluster, program.name);
  }
  std::set<Version> kubelets;
  for (const auto& node : cluster.nodes) {
    if (node.kubelet && kubelets.insert(*node.kubelet).second)
      programs.push_back({kubelet_name(node.kubelet->str()), "bin", kubelet_source(*node.kubelet)});
  }
  return programs;
}

void fetch_program(Program& program, Fetcher& fetcher) {
  try {
    program.blob = fetcher.file(program.source);
  } catch (const Error& error) {
    if (!program.is_optional) throw;
    fetcher.reporter().warn("the nodes will lack " + program.name + ": " + error.message);
  }
}

std::vector<Image> images_of(const Cluster& cluster) {
  std::vector<Image> images;
  for (const auto& [name, reference] : component_images(cluster)) {
    const bool everywhere = name == "pause" || name == "kube-proxy" || name == "coredns";
    images.push_back({(everywhere ? "images/all/" : "images/control-plane/") + name + ".tar", reference});
  }
  if (cluster.kubernetes.vip) images.push_back({"images/control-plane/vip.tar", vip_image(cluster)});
  return images;
}

void write_payload(const std::vector<Program>& programs, const std::vector<Image>& images, const Path& path) {
  const auto archive_of = [&](const Image& image) { return path.parent_path() / Path(image.place).filename(); };
  for_each_parallel(images, [&](const Image& image) { write_oci_archive(image.content, archive_of(image)); });

  auto iso = ArchiveWriter::iso(path, "K8SLAB");
  for (const auto& image : images) iso.add_file(image.place, archive_of(image));
  for (const auto& program : programs) {
    const Path scratch = path.parent_path() / "member";
    for_each_program(program.blob, program.name, [&](const std::string& name, ArchiveReader& content) {
      if (!content.is_plain()) content.save_as(scratch);
      iso.add_file(program.folder + "/" + name, content.is_plain() ? program.blob.path : scratch);
    });
  }
  iso.finish();
}

}  // namespace

PayloadParts parts_of_payload(const Cluster& cluster) {
  PayloadParts parts;
  for (const auto& program : programs_of(cluster))
    (program.is_optional ? parts.optional_files : parts.files).push_back(program.source);
  for (const auto* builds : {&cluster.kubernetes.builds, &cluster.runtime.builds})
    std::ranges::copy(builds->sources, std::back_inserter(parts.files));
  for (const auto& image : images_of(cluster)) parts.images.insert(image.reference);
  return parts;
}

Path build_payload(const Cluster& cluster, Fetcher& fetcher) {
  auto programs = programs_of(cluster);
  auto images = images_of(cluster);
  run_parallel(
      {[&] { for_each_parallel(programs, [&](Program& it) { fetch_program(it, fetcher); }); },
       [&] { for_each_parallel(images, [&](Image& it) { it.content = fetcher.container_image(it.reference); }); }});

  std::erase_if(programs, [](const Program& it) { return it.blob.path.empty(); });
  Strings recipe{"payload 1"};
  for (const auto& program : programs) recipe.push_back(program.name + " " + program.blob.sha256);
  for (const auto& image : images) recipe.push_back(image.reference + " " + image.content.manifest.sha256);
  return fetcher.cache().derive(join(recipe, "\n"), [&](const Path& path) {
    run_step(fetcher.reporter(), "payload", "pack", [&] {
      for_each_parallel(programs, [&](const Program& program) { fetcher.cache().verify(program.blob.path); });
      for (const auto& image : images) {
        for (const auto& layer : image.content.layers) fetcher.cache().verify(layer.path);
      }
      write_payload(programs, images, path);
    });
  });
}

}  // namespace k8slab
