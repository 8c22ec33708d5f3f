#include "kube/pki.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <map>

#include "core/digest.h"
#include "core/pem.h"

namespace k8slab {
namespace {

using Key = Handle<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Handle<X509, X509_free>;

Key read_key(const std::string& pem) {
  Key key(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, nullptr, nullptr));
  check_openssl(key != nullptr, "read a private key");
  return key;
}

void add_name_part(X509* certificate, const char* part, const std::string& value) {
  if (value.empty()) return;
  check_openssl(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), part, MBSTRING_UTF8,
                                           reinterpret_cast<const unsigned char*>(value.c_str()), -1, -1, 0) == 1,
                "name a certificate");
}

/// Self-signed where there is no authority.
Identity make_identity(const Identity* authority, const Subject& subject, KeyType type,
                       const std::map<int, const char*>& extensions) {
  const std::string key_pem = generate_key(type);
  const Certificate certificate(X509_new());
  X509* own = certificate.get();
  X509_set_version(own, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(own), stable_hash(random_bytes(16)) | 1);
  X509_time_adj_ex(X509_getm_notBefore(own), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(own), 3650, 0, nullptr);
  add_name_part(own, "O", subject.organisation);
  add_name_part(own, "CN", subject.common_name);
  X509_set_pubkey(own, read_key(key_pem).get());

  Certificate parent;
  if (authority != nullptr) {
    parent.reset(PEM_read_bio_X509(reader_of(authority->certificate).get(), nullptr, nullptr, nullptr));
    check_openssl(parent != nullptr, "read a certificate");
  }
  X509* issuer = parent ? parent.get() : own;
  X509_set_issuer_name(own, X509_get_subject_name(issuer));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, own, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, &context, id, value));
    check_openssl(extension && X509_add_ext(own, extension.get(), -1) == 1, "extend a certificate");
  }

  const Key signer = read_key(authority != nullptr ? authority->key : key_pem);
  const bool hashes_itself = EVP_PKEY_get_id(signer.get()) == EVP_PKEY_ED25519;
  check_openssl(X509_sign(own, signer.get(), hashes_itself ? nullptr : EVP_sha256()) > 0, "sign a certificate");
  return {written_by([&](BIO* bio) { return PEM_write_bio_X509(bio, own); }), key_pem};
}

}  // namespace

std::string generate_key(KeyType type) {
  const Key key(type == KeyType::ecdsa ? EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")
                : type == KeyType::rsa ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048})
                                       : EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  check_openssl(key != nullptr, "generate a key");
  const auto write = type == KeyType::ed25519 ? PEM_write_bio_PrivateKey : PEM_write_bio_PrivateKey_traditional;
  return written_by([&](BIO* bio) { return write(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string public_key_of(const std::string& private_key) {
  return written_by([&](BIO* bio) { return PEM_write_bio_PUBKEY(bio, read_key(private_key).get()); });
}

Identity make_authority(const Subject& subject, KeyType type) {
  return make_identity(nullptr, subject, type,
                       {{NID_basic_constraints, "critical,CA:TRUE"},
                        {NID_key_usage, "critical,digitalSignature,keyCertSign"},
                        {NID_subject_key_identifier, "hash"}});
}

Identity issue_client(const Identity& authority, const Subject& subject, KeyType type) {
  return make_identity(&authority, subject, type,
                       {{NID_key_usage, "critical,digitalSignature"},
                        {NID_ext_key_usage, "clientAuth"},
                        {NID_authority_key_identifier, "keyid"}});
}

Identity issue_server(const Identity& authority, const Subject& subject, const std::string& names) {
  return make_identity(&authority, subject, KeyType::ecdsa,
                       {{NID_key_usage, "critical,digitalSignature"},
                        {NID_ext_key_usage, "serverAuth"},
                        {NID_subject_alt_name, names.c_str()},
                        {NID_authority_key_identifier, "keyid"}});
}

std::string generate_token() {
  // 32 symbols, so that each is equally likely.
  constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz234567";
  std::string token = random_bytes(23);
  for (char& letter : token) letter = alphabet[static_cast<unsigned char>(letter) % alphabet.size()];
  token[6] = '.';
  return token;
}

}  // namespace k8slab
