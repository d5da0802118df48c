#include "actors/embedding/errors.hpp"

namespace pinion {
namespace {

#if CAF_MAJOR_VERSION == 0
constexpr caf::atom_value error_category = caf::atom("pinion");

caf::error error_with(ErrorCode code, std::string text) {
  return {static_cast<std::uint8_t>(code), error_category, caf::make_message(std::move(text))};
}
#else
constexpr caf::type_id_t error_category = caf::type_id_v<ErrorCode>;

caf::error error_with(ErrorCode code, std::string text) { return {code, std::move(text)}; }
#endif

}  // namespace

caf::error actors::to_error(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const InputError& error) {
    return error_with(ErrorCode::bad_input, error.what());
  } catch (const Stopped& error) {
    return error_with(ErrorCode::cancelled, error.what());
  } catch (const std::exception& error) {
    return error_with(ErrorCode::failed, error.what());
  } catch (...) {
    return error_with(ErrorCode::failed, "a function threw something that is no std::exception");
  }
}

std::optional<ErrorCode> code_of(const caf::error& error) {
  if (!error || error.category() != error_category) return std::nullopt;
  return ErrorCode{error.code()};
}

std::string message_of(const caf::error& error) {
  const bool has_text = code_of(error) && error.context().match_elements<std::string>();
  return has_text ? error.context().get_as<std::string>(0) : caf::to_string(error);
}

}  // namespace pinion
