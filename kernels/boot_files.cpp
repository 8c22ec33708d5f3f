#include "kernels/boot_files.h"

#include <fmt/format.h>

#include "cluster/catalogue.h"
#include "core/archive.h"
#include "core/digest.h"
#include "kernels/embedded.h"
#include "kernels/tree.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_program = 64 * MiB;

std::string busybox_image() {
  return catalogue().at("containerImages").at("busybox").text;
}

/// All its names are links to one file, which may have any of them.
std::string busybox_in(const ContainerImage& image) {
  std::string program;
  for (const auto& layer : image.layers) {
    ArchiveReader reader(layer.path, ArchiveReader::Content::tar_or_file);
    while (const auto member = reader.next()) {
      if (Path(*member).parent_path().filename() == "bin" && reader.size() > program.size())
        program = reader.text(largest_program).value_or("");
    }
  }
  if (program.empty()) throw Error(image.reference.str() + " has no program", "Check `mirrors`.");
  return program;
}

/// Unpacked, since BusyBox does not know every kind of compression.
void add_early_modules(ArchiveWriter& initramfs, const KernelTree& tree) {
  initramfs.add_folder("early");
  std::set<std::string> added;
  for (const std::string driver : {"virtio_pci", "virtio_blk", "crc32c_generic", "ext4", "xfs", "btrfs"}) {
    std::string list;
    for (const auto& file : tree.files_for(driver)) {
      const std::string name = "early/" + split(file.filename().string(), '.').front() + ".ko";
      list += "/" + name + "\n";
      if (!added.insert(name).second) continue;
      ArchiveReader reader(file, ArchiveReader::Content::file);
      reader.next();
      initramfs.add_text(name, reader.text(largest_program).value_or(""));
    }
    initramfs.add_text("early/" + driver, list);
  }
}

void write_initramfs(const Path& path, const KernelTree& tree, const std::string& busybox, const std::string& recipe) {
  auto initramfs = ArchiveWriter::cpio(path);
  // So the cache has both from one unpacking.
  initramfs.add_file("vmlinuz", tree.vmlinuz);
  initramfs.add_program("init", embedded::init_sh);
  initramfs.add_text("recipe", sha256(recipe));
  initramfs.add_folder("bin");
  initramfs.add_program("bin/busybox", busybox);
  add_early_modules(initramfs, tree);
  initramfs.add_folder("modules");
  for (const auto& file : std::set<Path>(fs::recursive_directory_iterator(tree.modules), {})) {
    const Path name = "modules" / file.lexically_relative(tree.modules);
    if (fs::is_directory(file)) {
      initramfs.add_folder(name);
    } else {
      initramfs.add_file(name, file);
    }
  }
  initramfs.finish();
}

Path member_of(const Cache& cache, const Path& archive, const std::string& name) {
  return cache.derive(name + " of " + archive.filename().string(), [&](const Path& path) {
    ArchiveReader reader(archive, ArchiveReader::Content::package);
    while (const auto member = reader.next()) {
      if (*member == name) return reader.save_as(path);
    }
    throw Error("the kernel's archive lacks its " + name, "`k8slab images prune` has it made again.");
  });
}

}  // namespace

Strings container_images_of(const Kernel& kernel) {
  Strings images = kernel.container_images;
  if (kernel.is_own()) images.push_back(busybox_image());
  return images;
}

BootFiles fetch_kernel(const Kernel& kernel, Fetcher& fetcher) {
  const ContainerImage busybox = fetcher.container_image(busybox_image());
  std::vector<Blob> archives;
  for (const auto& package : kernel.packages) archives.push_back(fetcher.file(package));
  for (const auto& image : kernel.container_images)
    std::ranges::move(fetcher.container_image(image).layers, std::back_inserter(archives));
  std::string recipe = fmt::format("initramfs 1 {} {}", sha256(embedded::init_sh), busybox.manifest.sha256);
  for (const auto& archive : archives) recipe += " " + archive.sha256;

  const Cache& cache = fetcher.cache();
  const Path initramfs = cache.derive(recipe, [&](const Path& path) {
    run_step(fetcher.reporter(), "kernel", "pack " + kernel.origin, [&] {
      std::vector<Path> files;
      for (const auto& archive : archives) cache.verify(files.emplace_back(archive.path));
      const KernelTree tree = unpack_kernel(files, kernel.origin, path.parent_path() / "tree");
      const bool is_bootable = fetcher.arch() != "amd64" || read_part(tree.vmlinuz, 0x202, 4) == "HdrS";
      if (!is_bootable)
        throw Error(fmt::format("vmlinuz-{} is not a kernel for x86-64", tree.release), "Name one that is.");
      write_initramfs(path, tree, busybox_in(busybox), recipe);
    });
  });
  return {member_of(cache, initramfs, "vmlinuz"), initramfs,
          fetcher.arch() == "arm64" ? "console=ttyAMA0" : "console=ttyS0"};
}

BootFiles kernel_of_image(const Cache& cache, const std::string& base,
                          const std::function<void(const Path&)>& copy_out) {
  const Path archive = cache.derive("the kernel of " + base, copy_out);
  Strings arguments = split(trim(read_file(member_of(cache, archive, "cmdline"))), ' ');
  // Those are the boot loader's notes of its own files.
  std::erase_if(arguments, [](const auto& it) { return it.starts_with("BOOT_IMAGE=") || it.starts_with("initrd="); });
  return {member_of(cache, archive, "vmlinuz"), member_of(cache, archive, "initramfs"), join(arguments, " ")};
}

}  // namespace k8slab
