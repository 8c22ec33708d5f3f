#include "bootstrap/kubeadm/payload.h"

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
  bool is_archive = false;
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
  std::vector<Program> programs{{"kubeadm", "bin"},
                                {"kubelet", "bin"},
                                {"kubectl", "bin"},
                                {"runc", "runtime"},
                                {"containerd", "runtime", true},
                                {"cni-plugins", "cni", true},
                                {"crictl", "runtime", true}};
  for (auto& program : programs) program.source = program_source(cluster, program.name);
  // Only the oldest kubeadm needs it, and a bundle or a mirror may lack it.
  programs.back().is_optional = cluster.kubernetes.version >= Version{1, 31, 0};
  std::set<Version> kubelets;
  for (const auto& node : cluster.nodes) {
    if (node.kubelet && kubelets.insert(*node.kubelet).second)
      programs.push_back({kubelet_name(node.kubelet->str()), "bin", false, kubelet_source(*node.kubelet)});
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

/// Members keep only their base names, so none can land outside its folder.
void add_members(ArchiveWriter& iso, const Program& program, const Path& scratch) {
  ArchiveReader reader(program.blob.path, ArchiveReader::Content::tar_or_file);
  while (const auto member = reader.next()) {
    if (!reader.is_tar()) throw Error("the download of " + program.name + " is not a tar archive", "Check `mirrors`.");
    const std::string name = Path(*member).filename();
    if (name == "containerd-stress" || name == "LICENSE" || name.ends_with(".md")) continue;
    reader.save_as(scratch);
    iso.add_file(program.folder + "/" + name, scratch);
  }
}

void write_payload(const std::vector<Program>& programs, const std::vector<Image>& images, const Path& path) {
  const auto archive_of = [&](const Image& image) { return path.parent_path() / Path(image.place).filename(); };
  for_each_parallel(images, [&](const Image& image) { write_oci_archive(image.content, archive_of(image)); });

  auto iso = ArchiveWriter::iso(path, "K8SLAB");
  for (const auto& image : images) iso.add_file(image.place, archive_of(image));
  for (const auto& program : programs) {
    if (program.is_archive) {
      add_members(iso, program, path.parent_path() / "member");
    } else {
      iso.add_file(program.folder + "/" + program.name, program.blob.path);
    }
  }
  iso.finish();
}

}  // namespace

PayloadParts parts_of_payload(const Cluster& cluster) {
  PayloadParts parts;
  for (const auto& program : programs_of(cluster))
    (program.is_optional ? parts.optional_files : parts.files).push_back(program.source);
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
