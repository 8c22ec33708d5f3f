#include "kernels/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <regex>
#include <set>

#include "core/archive.h"
#include "core/error.h"
#include "core/packages.h"
#include "core/process.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_kernel = 2 * GiB;
constexpr std::size_t most_files = 50'000;
constexpr const char* kinds_of_kernels =
    "Name a distribution's .deb or .rpm, or what `make INSTALL_MOD_STRIP=1 targz-pkg` writes in a kernel's tree.";

/// Where a member belongs under lib/modules; empty for one that is no part of a kernel.
Path place_of(const std::string& member) {
  static const std::regex in_boot("(?:.*/)?boot/(vmlinuz|config)-([^/]+)");
  static const std::regex among_modules("(?:.*/)?lib/modules/([^/]+/.+)");
  std::smatch parts;
  if (member.size() > 1000) return {};
  Path place;
  if (std::regex_match(member, parts, among_modules)) place = parts.str(1);
  if (std::regex_match(member, parts, in_boot)) place = Path(parts.str(2)) / parts.str(1);
  const auto leaves_its_folder = [](const Path& part) { return part == ".." || part == "."; };
  return std::ranges::any_of(place, leaves_its_folder) ? Path() : place;
}

class Unpacker {
 public:
  Unpacker(std::string name, Path folder) : name_(std::move(name)), folder_(std::move(folder)) {}

  void unpack(const Path& archive, bool is_inner = false) {
    ArchiveReader reader(archive, ArchiveReader::Content::package);
    while (const auto member = reader.next()) {
      // A .deb has its files in an archive of their own.
      const bool is_debs_data = !is_inner && member->starts_with("data.tar");
      const Path place = place_of(*member);
      if (place.empty() && !is_debs_data) continue;
      if ((size_ += reader.size()) > largest_kernel || ++count_ > most_files) {
        throw Error(fmt::format("the kernel {} is past the limit of {} in {} files", name_, format_size(largest_kernel),
                                most_files),
                    kinds_of_kernels);
      }
      const Path file = is_debs_data ? folder_ / "data" : folder_ / "lib/modules" / place;
      fs::create_directories(file.parent_path());
      reader.save_as(file);
      if (is_debs_data) unpack(file, true);
    }
  }

 private:
  std::string name_;
  Path folder_;
  Bytes size_ = 0;
  std::size_t count_ = 0;
};

/// A distribution's package leaves the index to the script that installs it.
void index_modules(const Path& folder, const KernelTree& tree) {
  if (fs::exists(tree.modules / "modules.dep.bin")) return;
  // Debian keeps it off the PATH of users.
  const std::string depmod = can_run("depmod") ? "depmod" : "/sbin/depmod";
  if (!can_run("depmod") && !fs::exists(depmod)) {
    throw Error("the kernel's modules have no index, and depmod is not installed",
                fmt::format("Run `{}`.", install_command({"kmod", "kmod", "kmod"})));
  }
  if (const Outcome outcome = outcome_of({depmod, "--basedir", folder, tree.release}); outcome.exit_code != 0)
    throw Error("depmod could not index the modules of " + tree.release, kinds_of_kernels, tail(outcome.errors));
}

std::string module_name(const std::string& file) {
  return replace_all(split(Path(file).filename().string(), '.').front(), "-", "_");
}

}  // namespace

std::vector<Path> KernelTree::files_for(const std::string& module) const {
  std::vector<Path> files;
  for (const auto& line : split(read_file(modules / "modules.dep"), '\n')) {
    if (line.empty() || module_name(split(line, ':').front()) != module) continue;
    const Strings words = split(replace_all(line, ":", ""), ' ');
    for (const auto& word : words | std::views::reverse) {
      if (!word.empty() && !word.starts_with('/') && !contains(word, "..")) files.push_back(modules / word);
    }
  }
  return files;
}

KernelTree unpack_kernel(const std::vector<Path>& archives, const std::string& name, const Path& folder) {
  Unpacker unpacker(name, folder);
  for (const auto& archive : archives) unpacker.unpack(archive);
  std::set<std::string> releases;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder / "lib/modules", none)) {
    if (fs::exists(entry.path() / "vmlinuz")) releases.insert(entry.path().filename());
  }
  if (releases.empty()) throw Error(name + " has no boot/vmlinuz-RELEASE", kinds_of_kernels);
  if (releases.size() > 1)
    throw Error(fmt::format("{} has several kernels: {}", name, join({releases.begin(), releases.end()}, ", ")),
                "A group boots one.");
  const KernelTree tree{*releases.begin(), folder / "vmlinuz", folder / "lib/modules" / *releases.begin()};
  fs::rename(tree.modules / "vmlinuz", tree.vmlinuz);
  if (!fs::exists(tree.modules / "modules.builtin")) {
    throw Error(fmt::format("{} lacks the modules of {}", name, tree.release),
                "Where they are in packages of their own, as Ubuntu's and Fedora's are, list those under `from` too.");
  }
  index_modules(folder, tree);
  return tree;
}

}  // namespace k8slab
