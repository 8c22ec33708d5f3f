#include <fmt/format.h>

#include <algorithm>

#include "cluster/group.h"
#include "cluster/sections.h"

namespace k8slab {
namespace {

/// Of x86's 2,048, which leaves room for the image's own.
constexpr std::size_t longest_arguments = 1500;

void read_origin(const Field& list, Kernel& kernel) {
  constexpr std::string_view oci = "oci://";
  Strings names;
  for (const auto& item : list.items()) {
    if (!item.is_map() && lower(item.text()).starts_with(oci)) {
      names.push_back(kernel.container_images.emplace_back(item.text().substr(oci.size())));
      continue;
    }
    names.push_back(name_with_content(kernel.packages.emplace_back(read_url_or_path(item))));
  }
  kernel.origin = join(names, " + ");
}

std::optional<std::string> parse_line(const std::string& text) {
  const bool is_printable = std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
  return is_printable && !text.empty() ? std::optional(text) : std::nullopt;
}

Strings read_modules(const Field& list) {
  const auto parse = [](const std::string& text) {
    return has_only(text, "-_") && !text.empty() && !text.starts_with('-') ? std::optional(text) : std::nullopt;
  };
  Strings modules;
  for (const auto& item : list.items()) {
    if (const auto name = item.parsed(parse, "a module's name; its parameters go in `args`, as in igb.max_vfs=2"))
      modules.push_back(*name);
  }
  return modules;
}

StringMap read_sysctls(const Field& map) {
  StringMap sysctls;
  for (const auto& [name, value] : map.entries()) {
    if (!has_only(name, "-_./") || name.find_first_of("./") == std::string::npos || name.starts_with('-'))
      value.fail(fmt::format("\"{}\" is not a sysctl's name, such as vm.max_map_count", name));
    if (!value) value.fail("needs a value");
    sysctls[name] = value.parsed(parse_line, "a value on one line").value_or("");
  }
  return sysctls;
}

std::map<Bytes, int> read_huge_pages(const Field& map, Bytes memory) {
  std::map<Bytes, int> pages;
  Bytes total = 0;
  for (const auto& [name, count] : map.entries()) {
    const Bytes size = parse_size(name).value_or(0);
    if (size < 64 * KiB || size > 16 * GiB || (size & (size - 1)) != 0) {
      count.fail(fmt::format("\"{}\" is not a size of huge pages, such as 2Mi or 1Gi", name));
    } else if (const int wanted = count.integer(0, 0, 1 << 24); wanted > 0) {
      total += size * (pages[size] = wanted);
    }
  }
  if (constexpr Bytes for_the_rest = 512 * MiB; total > 0 && total + for_the_rest > memory) {
    map.fail(fmt::format("they take {} of {}, and the node needs {} for itself; raise `memory`", format_size(total),
                         format_size(memory), format_size(for_the_rest)));
  }
  return pages;
}

}  // namespace

Kernel read_kernel(const Field& group, const Node& node, const DistroTraits& distro) {
  const Field field = group["kernel"];
  field.allow_keys({"from", "args", "modules", "sysctls"});
  Kernel kernel{.modules = read_modules(field["modules"]),
                .sysctls = read_sysctls(field["sysctls"]),
                .huge_pages = read_huge_pages(group["hugepages"], node.memory)};
  if (distro.has_machine_config) {
    field.refuse_keys({"from"}, "Talos's kernel is a part of its image; give the cluster another `image`");
    field.refuse_keys({"args"}, "Talos has them in its image; set them for all nodes with talos.kernelArgs");
    return kernel;
  }
  if (node.vm.has_secure_boot)
    field.refuse_keys({"from", "args"}, "with `secureBoot`, only the image's own boot loader starts a kernel");
  read_origin(field["from"], kernel);
  for (const auto& item : field["args"].items()) {
    if (const auto argument = item.parsed(parse_line, "an argument such as psi=1")) kernel.args.push_back(*argument);
  }
  if (join(kernel.args, " ").size() > longest_arguments)
    field["args"].fail(fmt::format("more than the limit of {} characters", longest_arguments));
  return kernel;
}

Json talos_patch_for(const Kernel& kernel) {
  Json machine;
  for (const auto& name : kernel.modules) machine["kernel"]["modules"].push_back({{"name", name}});
  for (const auto& [name, value] : kernel.sysctls) machine["sysctls"][name] = value;
  for (const auto& [size, count] : kernel.huge_pages)
    machine["sysfs"][fmt::format("kernel.mm.hugepages.hugepages-{}kB.nr_hugepages", size / KiB)] =
        std::to_string(count);
  return {{"machine", machine}};
}

}  // namespace k8slab
