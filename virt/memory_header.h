#pragma once

#include <optional>
#include <string>

// libvirt resumes saved memory only under the name and UUID in the file's header, and has no call that changes those.
// The header is libvirt's own format: fixed fields, and then room for the domain's XML and a cookie.

namespace k8slab {

inline constexpr std::string_view memory_magic = "LibvirtQemudSave";
inline constexpr std::size_t memory_fields_size = 92;

/// The size of the whole header, from its fixed fields. Nothing if it is not of the version that k8slab knows.
std::optional<std::size_t> memory_header_size(std::string_view fields);

/// The header with this XML in place of its own, and of the same size. Nothing if that does not fit.
std::optional<std::string> with_domain_xml(std::string_view header, const std::string& xml);

}  // namespace k8slab
