// Records what statements change, so that they can be undone. A branch that is decided at run time
// is evaluated both ways from the same values, and the body of such a loop more than once.
#pragma once

#include <set>

#include "core/language/scope.hpp"

namespace pinion::language {

/// The names of one scope that some statements bound, and the older arrays and containers that they
/// changed. Each has the version that is not in effect.
struct Changes {
  /// Why the statements were evaluated, which says what they may not do.
  enum Purpose : std::uint8_t {
    trial,     ///< They stand as they are, unless they turn out to be better run on the device.
    optional,  ///< They are to run on the device, but could be unrolled instead.
    run_time,  ///< They can only run on the device.
  };

  Scope* scope;
  Purpose purpose;
  /// Arrays and containers of this epoch or a later one were made by the statements.
  std::int64_t epoch;
  std::vector<std::pair<std::string, std::optional<Scope::Binding>>> names{};
  std::vector<std::pair<std::shared_ptr<ArrayMemory>, ArrayMemory::Contents>> arrays{};
  std::vector<std::pair<Value, Container>> containers{};
  /// Whether they declared something about the model, which cannot be undone.
  bool has_declared = false;

  /// Undoes the changes if they are in effect, and else redoes them.
  void toggle();
};

/// All changes to names, arrays and containers go through the journal.
class Journal {
 public:
  Journal() = default;
  ~Journal() { flush(); }
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  /// Records changes during its lifetime. Those of a trial stay unless they are undone, and others
  /// are always undone.
  class Recording {
   public:
    Recording(Journal& journal, Scope& scope, Changes::Purpose purpose);
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    const Changes& changes() const { return changes_; }
    /// Ends the recording, and undoes its changes. With `keeps_text`, what was printed stays.
    Changes undo(bool keeps_text = false);

   private:
    friend Journal;

    Journal& journal_;
    Changes changes_;
    std::set<std::string> names_;
    std::set<const void*> objects_;
    std::size_t printed_;
    bool is_open_ = true;
  };

  /// Gives the value's new arrays and containers the current epoch, and returns it.
  const Value& stamp(const Value& value) const;

  void bind(Scope& scope, const Token& name, const Value& value);
  std::optional<Scope::Binding> exchange(Scope& scope, const std::string& name,
                                         std::optional<Scope::Binding> binding);
  /// These return what is about to be changed.
  ArrayMemory::Contents& change(const std::shared_ptr<ArrayMemory>& memory);
  Container& change(const Value& container);
  /// Makes an array or a view hold `field`.
  void store(const ArrayRef& array, const Field& field);
  /// Counts the calls of `store`.
  std::int64_t stores() const { return stores_; }

  /// Refuses a declaration where it would have to depend on the run.
  void declare(const Token& word);
  /// Writes to standard error, once it is certain that the text will not be undone.
  void print(const std::string& text);
  std::int64_t prints() const { return prints_; }

 private:
  void note_name(Scope& scope, const std::string& name);
  void flush();

  std::vector<Recording*> open_;
  std::int64_t epoch_ = 1;
  std::int64_t stores_ = 0;
  std::int64_t prints_ = 0;
  std::string printed_;
};

}  // namespace pinion::language
