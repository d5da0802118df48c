#include "core/language/aliases.hpp"

#include "core/circuit/building.hpp"

namespace pinion::language {
namespace {

/// Returns the memory of a leaf that is a whole array which can be assigned into, or null.
std::shared_ptr<ArrayMemory> whole_memory(const Leaf& leaf) {
  const ArrayRef* array = leaf.array.array();
  const bool is_whole = array != nullptr && !array->is_view() && array->memory()->refusal.empty() &&
                        !leaf.field.shape().empty() &&
                        array->type().array_shape() == leaf.field.type().array_shape() &&
                        detail::is_complex(array->field()) == detail::is_complex(leaf.field);
  return is_whole ? array->memory() : nullptr;
}

bool is_constant_zero(const Field& condition) {
  return detail::graph_of(condition)[detail::planes_of(condition)[0]].payload ==
         ir::Payload(ir::Constant{0});
}

}  // namespace

std::size_t Aliases::number_of_older(const std::shared_ptr<ArrayMemory>& memory) {
  const auto number = static_cast<std::size_t>(std::ranges::find(older_, memory) - older_.begin());
  if (number == older_.size()) older_.push_back(memory);
  return number;
}

Aliases::Conditions Aliases::among(const std::vector<Leaf>& leaves) {
  std::multimap<const ArrayMemory*, std::size_t> holders;
  for (std::size_t k = 0; k < leaves.size(); ++k) holders.emplace(whole_memory(leaves[k]).get(), k);
  Conditions conditions;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    const std::shared_ptr<ArrayMemory> own = whole_memory(leaves[k]);
    if (!own) continue;
    std::vector<ArrayMemory::Alias> aliases = own->contents.aliases;
    aliases.push_back({own, detail::as_field(1, detail::Access::data(leaves[k].field))});
    for (const auto& [weak, condition] : aliases) {
      const std::shared_ptr<ArrayMemory> other = weak.lock();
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
  std::vector<std::shared_ptr<ArrayMemory>> bases;
  if (source->is_view() && source->memory()->refusal.empty()) bases.push_back(source->memory());
  for (const auto& possible : source->memory()->possible_bases)
    bases.push_back(possible.first.lock());
  ArrayMemory& guarded = *arrays[number].array()->memory();
  const auto watch = [&](const std::shared_ptr<ArrayMemory>& base) {
    guarded.possible_bases.emplace_back(base, detail::planes_of(base->contents.field));
    guarded.refusal =
        "a loop or a branch may have made this a view of another array, which an assignment cannot "
        "follow; take a .copy() of the view there";
  };
  for (const std::shared_ptr<ArrayMemory>& base : bases) {
    if (base && base->epoch < epoch_) watch(base);
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      if (base && whole_memory(leaves[k]) == base) watch(arrays[k].array()->memory());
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
    const std::shared_ptr<ArrayMemory>& first = arrays[pair.first].array()->memory();
    const std::shared_ptr<ArrayMemory>& second = pair.second < arrays.size()
                                                     ? arrays[pair.second].array()->memory()
                                                     : older_[pair.second - arrays.size()];
    journal_.change(first).aliases.push_back({second, condition});
    std::vector<ArrayMemory::Alias>& others = journal_.change(second).aliases;
    std::erase_if(others, [](const ArrayMemory::Alias& alias) { return alias.other.expired(); });
    others.push_back({first, condition});
  }
  for (const std::vector<Leaf>* leaves : sources) {
    for (std::size_t k = 0; k < arrays.size(); ++k) guard_view(arrays, k, *leaves);
  }
  return arrays;
}

}  // namespace pinion::language
