#pragma once

#include <span>

#include "cluster/cluster.h"
#include "core/files.h"

// libvirt runs virtiofsd as root, and none of its settings keeps a guest from making setuid files. So a domain names
// k8slab as its virtiofsd, which gives up those rights and then becomes the real one.
namespace k8slab {

std::optional<Path> find_virtiofsd();

/// The program that a domain names.
Path folder_server();

/// The name of the device for a node's folder. It says whom to serve it as, and how, since libvirt passes no argument
/// on, but does name the server's socket after the device.
std::string folder_alias(std::size_t place, const SharedFolder& folder);

/// Whether libvirt has started this process as a virtiofsd.
bool is_folder_server_call(std::span<char*> words);
[[noreturn]] void run_folder_server(std::span<char*> words);

}  // namespace k8slab
