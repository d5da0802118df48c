// Access control: checks of a request's host, origin and token.
#pragma once

#include <set>

#include "apps/serve/http.hpp"

namespace pinion::serve {

/// The address on which the server listens, and the rules for which requests it answers.
class Access {
 public:
  /// Throws an InputError if `host` is not a loopback address and there is no token.
  Access(const std::string& host, std::optional<std::string> token,
         const std::vector<std::string>& other_names);

  /// Returns the host's numeric IP address.
  const std::string& address() const { return address_; }
  /// Returns a URL by which this machine can reach the server.
  std::string url(int port) const;

  /// Lets a page of any site, such as a notebook, show the viewer in a frame. It has no effect
  /// without a token, which is what keeps a hostile page's frame from controlling the simulation.
  void allow_frames() { allows_frames_ = token_.has_value(); }
  bool allows_frames() const { return allows_frames_; }

  /// Throws for any request that a page of another site could have made a browser send.
  void check_source(const HttpRequest& request) const;
  /// Returns whether the request has the right token, or the server needs none.
  bool has_token(const HttpRequest& request) const;

 private:
  std::string address_;
  std::optional<std::string> token_;
  bool allows_frames_ = false;
  std::set<std::string> names_{"localhost", "127.0.0.1", "::1"};
};

}  // namespace pinion::serve
