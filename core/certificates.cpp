#include "core/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "core/handle.h"

namespace k8slab {

Strings certificates_in(const std::string& pem) {
  Strings found;
  const Handle<BIO, BIO_free> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  while (const Handle<X509, X509_free> certificate{PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)}) {
    const Handle<BIO, BIO_free> output(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(output.get(), certificate.get());
    char* data = nullptr;
    const auto size = BIO_get_mem_data(output.get(), &data);
    found.emplace_back(data, size);
  }
  // The end of the text counts as one.
  ERR_clear_error();
  return found;
}

}  // namespace k8slab
