#include "apps/serve/access.hpp"

#include <netdb.h>

#include <algorithm>
#include <array>

#include "apps/serve/text.hpp"

namespace pinion::serve {
namespace {

std::string resolve(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found); error != 0)
    refuse("cannot find the address of the host '{}': {}", host, gai_strerror(error));
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
              NI_NUMERICHOST);
  freeaddrinfo(found);
  return text.data();
}

/// Returns the host name in lower case, without the port or the brackets of an IPv6 address.
std::string name_in(const std::string& authority) {
  if (authority.starts_with('[')) return to_lower(authority.substr(1, authority.find(']') - 1));
  const bool has_port = std::ranges::count(authority, ':') == 1;
  return to_lower(has_port ? authority.substr(0, authority.find(':')) : authority);
}

/// A token may have only the characters of RFC 6750, which pass unchanged through headers and URLs.
bool is_token(std::string_view text) {
  return !text.empty() && text.size() <= 1024 && std::ranges::all_of(text, [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           std::string_view("0123456789-._~+/=").find(letter) != std::string_view::npos;
  });
}

/// Compares in a time that depends only on the length of the guess, so timing reveals no secret.
bool matches_secret(std::string_view guess, std::string_view secret) {
  volatile std::size_t difference = guess.size() ^ secret.size();
  for (std::size_t k = 0; k < guess.size(); ++k)
    difference = difference | static_cast<unsigned char>(guess[k] ^ secret[k % secret.size()]);
  return difference == 0;
}

}  // namespace

Access::Access(const std::string& host, std::optional<std::string> token,
               const std::vector<std::string>& other_names)
    : address_(resolve(host)), token_(std::move(token)) {
  if (token_ && !is_token(*token_))
    refuse("a token has 1 to 1024 letters, digits or characters of -._~+/=");
  if (!token_ && !address_.starts_with("127.") && address_ != "::1") {
    refuse("other machines can reach {}, so it needs a token: give --token-file FILE, or --token",
           host);
  }
  names_.insert(name_in(host));
  for (const std::string& name : other_names) names_.insert(name_in(name));
}

std::string Access::url(int port) const {
  if (address_.find(':') != std::string::npos)
    return fmt::format("http://[{}]:{}/", address_ == "::" ? "::1" : address_, port);
  return fmt::format("http://{}:{}/", address_ == "0.0.0.0" ? "127.0.0.1" : address_, port);
}

void Access::check_source(const HttpRequest& request) const {
  const std::string& host = request.host;
  // Any other name could be one that a hostile site has pointed at this machine (DNS rebinding).
  const std::string name = name_in(host);
  if (!names_.contains(name) && name != request.local_address &&
      "::ffff:" + name != request.local_address) {
    throw HttpError(HttpStatus::forbidden,
                    "'{}' is not a name of this server; --allow-host would make it one", name);
  }

  const std::string origin = to_lower(request.header("origin").value_or("http://" + host));
  const std::string site = request.header("sec-fetch-site").value_or("none");
  const std::optional<std::string> destination = request.header("sec-fetch-dest");
  const bool follows_link = request.path == "/" && (destination == "document" ||
                                                    (allows_frames_ && destination == "iframe"));
  if ((origin != "http://" + host && origin != "https://" + host) ||
      (site != "none" && site != "same-origin" && !follows_link))
    throw HttpError(HttpStatus::forbidden, "requests from another origin are refused");
}

bool Access::has_token(const HttpRequest& request) const {
  if (!token_) return true;
  constexpr std::string_view scheme = "bearer ";
  const std::string given = request.header("authorization").value_or("");
  return to_lower(given.substr(0, scheme.size())) == scheme &&
         matches_secret(std::string_view(given).substr(scheme.size()), *token_);
}

}  // namespace pinion::serve
