#pragma once

#include <openssl/bio.h>

#include <functional>

#include "core/handle.h"
#include "core/text.h"

namespace k8slab {

using Bio = Handle<BIO, BIO_free>;

/// It refers to `pem` for as long as it lives.
Bio reader_of(const std::string& pem);
/// `write` returns 1 if it succeeds, as OpenSSL's functions do.
std::string written_by(const std::function<int(BIO*)>& write);
/// Throws OpenSSL's reason unless it `succeeded`.
void check_openssl(bool succeeded, const std::string& what);

/// Each certificate of a PEM file, written afresh. Keys and other text are left out.
Strings certificates_in(const std::string& pem);

}  // namespace k8slab
