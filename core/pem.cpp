#include "core/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "core/error.h"

namespace k8slab {

Bio reader_of(const std::string& pem) {
  return Bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
}

std::string written_by(const std::function<int(BIO*)>& write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  check_openssl(write(bio.get()) == 1, "encode a key or a certificate");
  char* data = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

void check_openssl(bool succeeded, const std::string& what) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error("OpenSSL could not " + what + ": " + (reason != nullptr ? reason : "unknown error"));
}

Strings certificates_in(const std::string& pem) {
  Strings found;
  const Bio input = reader_of(pem);
  while (const Handle<X509, X509_free> certificate{PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)})
    found.push_back(written_by([&](BIO* output) { return PEM_write_bio_X509(output, certificate.get()); }));
  // The end of the text counts as an error.
  ERR_clear_error();
  return found;
}

}  // namespace k8slab
