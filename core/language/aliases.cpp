#include "core/language/aliases.hpp"

#include "core/circuit/building.hpp"

namespace pinion::language {
namespace {

/// Returns the storage of a leaf that is a whole array which can be assigned into, or null.
std::shared_ptr<Storage> whole_storage(const Leaf& leaf) {
  const ArrayRef* array = leaf.array.array();
  const bool is_whole = array != nullptr && !array->is_view() &&
                        array->storage()->refusal.empty() && !leaf.field.shape().empty() &&
                        array->type().array_shape() == leaf.field.type().array_shape() &&
                        detail::is_complex(array->field()) == detail::is_complex(leaf.field);
  return is_whole ? array->storage() : nullptr;
}

bool is_constant_zero(const Field& condition) {
  return detail::graph_of(condition)[detail::planes_of(condition)[0]].payload ==
         ir::Payload(ir::Constant{0});
}

}  // namespace

std::size_t Aliases::number_of_older(const std::shared_ptr<Storage>& storage) {
  const auto number = static_cast<std::size_t>(std::ranges::find(older_, storage) - older_.begin());
  if (number == older_.size()) older_.push_back(storage);
  return number;
}

Aliases::Conditions Aliases::among(const std::vector<Leaf>& leaves) {
  std::multimap<const Storage*, std::size_t> holders;
  for (std::size_t k = 0; k < leaves.size(); ++k)
    holders.emplace(whole_storage(leaves[k]).get(), k);
  Conditions conditions;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    const std::shared_ptr<Storage> own = whole_storage(leaves[k]);
    if (!own) continue;
    std::vector<Storage::Alias> aliases = own->contents.aliases;
    aliases.push_back({own, detail::as_field(1, detail::Access::data(leaves[k].field))});
    for (const auto& [weak, condition] : aliases) {
      const std::shared_ptr<Storage> other = weak.lock();
      if (!other) continue;
      if (other->epoch < epoch_)
        conditions.emplace(std::pair(k, leaves.size() + number_of_older(other)), condition);
      for (auto [holder, end] = holders.equal_range(other.get()); holder != end; ++holder) {
        if (holder->second > k) conditions.emplace(std::pair(k, holder->second), condition);
      }
    }
  }
  return conditions;
}

void Aliases::guard_view(const std::vector<Value>& arrays, std::size_t number,
                         const std::vector<Leaf>& leaves) const {
  const ArrayRef* source = leaves[number].array.array();
  if (source == nullptr || leaves[number].field.shape().empty()) return;
  std::vector<std::shared_ptr<Storage>> bases;
  if (source->is_view() && source->storage()->refusal.empty()) bases.push_back(source->storage());
  for (const auto& possible : source->storage()->possible_bases)
    bases.push_back(possible.first.lock());
  Storage& guarded = *arrays[number].array()->storage();
  const auto watch = [&](const std::shared_ptr<Storage>& base) {
    guarded.possible_bases.emplace_back(base, detail::planes_of(base->contents.field));
    guarded.refusal =
        "a loop or a branch may have made this a view of another array, which an assignment cannot "
        "follow; take a .copy() of the view there";
  };
  for (const std::shared_ptr<Storage>& base : bases) {
    if (base && base->epoch < epoch_) watch(base);
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      if (base && whole_storage(leaves[k]) == base) watch(arrays[k].array()->storage());
    }
  }
}

std::vector<Value> Aliases::make_arrays(const std::vector<Field>& fields,
                                        const Conditions& conditions,
                                        const std::vector<const std::vector<Leaf>*>& sources) {
  std::vector<Value> arrays;
  arrays.reserve(fields.size());
  for (const Field& field : fields) arrays.push_back(journal_.stamp(field));
  for (const auto& [pair, condition] : conditions) {
    if (is_constant_zero(condition)) continue;
    const std::shared_ptr<Storage>& first = arrays[pair.first].array()->storage();
    const std::shared_ptr<Storage>& second = pair.second < arrays.size()
                                                 ? arrays[pair.second].array()->storage()
                                                 : older_[pair.second - arrays.size()];
    journal_.change(first).aliases.push_back({second, condition});
    std::vector<Storage::Alias>& others = journal_.change(second).aliases;
    std::erase_if(others, [](const Storage::Alias& alias) { return alias.other.expired(); });
    others.push_back({first, condition});
  }
  for (const std::vector<Leaf>* leaves : sources) {
    for (std::size_t k = 0; k < arrays.size(); ++k) guard_view(arrays, k, *leaves);
  }
  return arrays;
}

}  // namespace pinion::language
