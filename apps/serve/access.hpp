#pragma once

#include <set>

#include "apps/serve/http.hpp"

namespace pinion::serve {

/// Where the server listens, and whom it answers.
class Access {
 public:
  /// Refuses a host beyond loopback, unless there is a token.
  Access(const std::string& host, std::optional<std::string> token,
         const std::vector<std::string>& other_names);

  /// The host in numbers.
  const std::string& address() const { return address_; }
  /// One that works on this machine.
  std::string url(int port) const;

  /// Refuses what a page of another site could make a browser send.
  void check_source(const HttpRequest& request) const;
  /// True too if none is needed.
  bool has_token(const HttpRequest& request) const;

 private:
  std::string address_;
  std::optional<std::string> token_;
  std::set<std::string> names_{"localhost", "127.0.0.1", "::1"};
};

}  // namespace pinion::serve
