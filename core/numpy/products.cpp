// Sums of products over labelled axes, and interpolation.
#include <algorithm>
#include <map>

#include "core/numpy/table.hpp"
#include "core/operators/cell.hpp"

namespace pinion::np {
namespace {

using namespace detail;

/// An array with a label for each axis. The labels below `first_letter` stand for the axes of
/// `...`, counted from the last.
struct Labelled {
  Field field;
  std::string labels;
};

constexpr char first_letter = 'A';

bool has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

std::string unnamed_labels(std::size_t count) {
  std::string labels;
  while (count > 0) labels += static_cast<char>(count--);
  return labels;
}

using Lengths = std::map<char, std::int64_t>;

Shape shape_for(const std::string& labels, const Lengths& lengths) {
  Shape shape;
  for (const char label : labels) shape.push_back(lengths.at(label));
  return shape;
}

Lengths lengths_of(std::string_view function, const std::vector<Labelled>& operands,
                   bool stretches_sums) {
  Lengths lengths;
  for (const auto& [field, labels] : operands) {
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const std::int64_t own = field.shape()[axis];
      std::int64_t& length = lengths.try_emplace(labels[axis], own).first->second;
      if (own != length &&
          !(std::min(own, length) == 1 && (stretches_sums || labels[axis] < first_letter))) {
        reject("{}: axis {} of a {} does not match an axis of length {} in a {}", function, axis,
               to_string(field.type()), length, to_string(operands[0].field.type()));
      }
      length = std::max(own, length);
    }
  }
  return lengths;
}

/// A large product of two matrices goes through `transform`, for which a GPU has a library.
std::optional<Field> as_matrix_product(const std::vector<Labelled>& pair, const std::string& result,
                                       const Lengths& lengths) {
  constexpr std::int64_t min_side = 64;
  if (pair.size() != 2 || result.size() != 2 || lengths.size() != 3) return std::nullopt;
  const char summed = pair[0].labels.back();
  for (std::size_t k = 0; k < 2; ++k) {
    const std::string wanted =
        k == 0 ? std::string{result[0], summed} : std::string{summed, result[1]};
    if (pair[k].labels != wanted || pair[k].field.type() != FieldType{shape_for(wanted, lengths)} ||
        std::ranges::min(pair[k].field.shape()) < min_side)
      return std::nullopt;
  }
  const Shape& right = pair[1].field.shape();
  const Field product = transform(rearranged(pair[0].field, {{}, pair[0].field.shape()}),
                                  retyped(pair[1].field, {{right[1]}, {right[0]}}));
  return retyped(product, {shape_for(result, lengths)});
}

/// Multiplies one or two arrays, and sums over the labels that the result lacks.
Field contracted(const std::vector<Labelled>& pair, const std::string& result,
                 const Lengths& lengths) {
  if (std::optional<Field> product = as_matrix_product(pair, result, lengths)) return *product;
  std::string all = result;
  Shape tensor;
  for (const auto& [field, labels] : pair) {
    for (const char label : labels) all += has(all, label) ? "" : std::string(1, label);
    if (!field.type().tensor.empty()) tensor = field.type().tensor;
  }
  const auto term = [&](const Cell& cell, const Point& point) {
    std::optional<Field> product;
    for (const auto& [field, labels] : pair) {
      Point own;
      for (const char label : labels)
        own.push_back(field.shape()[own.size()] == 1 ? At(0) : point[all.find(label)]);
      product = product ? *product * cell.at(field, own) : cell.at(field, own);
    }
    return product.value();
  };
  const Shape shape = shape_for(result, lengths);
  const Shape summed = shape_for(all.substr(result.size()), lengths);
  // Few long sums cannot keep a device busy with a loop in each cell.
  if (element_count(shape) < 1024 && element_count(summed) > 256 && all.size() <= max_axes) {
    Shape axes;
    for (std::size_t axis = result.size(); axis < all.size(); ++axis)
      axes.push_back(static_cast<std::int64_t>(axis));
    return np::sum(tabulate(pair[0].field, joined(shape, summed), tensor,
                            [&](const Cell& cell) { return term(cell, cell.point); }),
                   axes);
  }
  return tabulate(pair[0].field, shape, tensor, [&](const Cell& cell) {
    return cell.sum(summed, [&](const Cell& inner, const Point& index) {
      Point point = cell.point;
      point.insert(point.end(), index.begin(), index.end());
      return term(inner, point);
    });
  });
}

/// Contracts the arrays from left to right, and sums over a label once no later array has it.
Field contracted_in_turn(std::string_view function, const std::vector<Labelled>& operands,
                         const std::string& result, bool stretches_sums = false) {
  const Lengths lengths = lengths_of(function, operands, stretches_sums);
  std::vector<Labelled> pair{operands[0]};
  Dtype dtype = promoted(dtype_of(operands[0].field), {Dtype::integer});
  for (std::size_t k = 1; k < operands.size(); ++k) {
    expect(operands[k].field.type().tensor.empty() || pair[0].field.type().tensor.empty() ||
               operands[k].field.type().tensor == pair[0].field.type().tensor,
           function, "equal tensor shapes, or scalars", operands[k].field);
    pair.push_back(operands[k]);
    dtype = promoted(dtype, dtype_of(operands[k].field));
    if (k + 1 == operands.size()) break;
    std::string needed = result;
    for (std::size_t later = k + 1; later < operands.size(); ++later)
      needed += operands[later].labels;
    std::string kept;
    for (const char label : pair[0].labels + pair[1].labels)
      kept += has(needed, label) && !has(kept, label) ? std::string(1, label) : "";
    pair = {{contracted(pair, kept, lengths), kept}};
  }
  return with_dtype(contracted(pair, result, lengths), dtype);
}

/// Returns the labels of one term of `np.einsum`, in which `...` stands for `unnamed` axes.
std::string labels_of(std::string term, std::size_t unnamed) {
  const std::size_t dots = term.find("...");
  if (dots != std::string::npos) term.erase(dots, 3);
  if (!std::ranges::all_of(term,
                           [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }))
    reject("np.einsum: a subscript has letters and at most one '...', but got '{}'", term);
  return dots == std::string::npos ? term : term.insert(dots, unnamed_labels(unnamed));
}

Value tensordot_from(const Registry::Call& call) {
  const auto [a, b, axes] = Registry::unpack<Field, Field, Value>(call);
  if (axes.list() != nullptr && axes.list()->size() == 2)
    return tensordot(a, b, to_axes(axes.list()->front()), to_axes(axes.list()->back()));
  const auto count = call.get<std::int64_t>(2);
  if (count < 0 || std::cmp_greater(count, max_axes))
    reject("np.tensordot: cannot sum over {} axes", count);
  Shape of_a;
  Shape of_b;
  for (std::int64_t k = 0; k < count; ++k) {
    of_a.push_back(k - count);
    of_b.push_back(k);
  }
  return tensordot(a, b, of_a, of_b);
}

}  // namespace

Field outer(const Field& a, const Field& b) {
  return laid_along(flattened(a), 0, 2) * flattened(b);
}

Field tensordot(const Field& a, const Field& b, const Axes& of_a, const Axes& of_b) {
  const AxisList left = axes_among("np.tensordot", of_a, rank_of(a));
  const AxisList right = axes_among("np.tensordot", of_b, rank_of(b));
  if (left.size() != right.size())
    reject("np.tensordot: got {} of one array, but {} of the other",
           counted(std::ssize(left), "axis", "axes"), right.size());
  Labelled first{a, std::string("abcdef", rank_of(a))};
  Labelled second{b, std::string("ghijkl", rank_of(b))};
  for (std::size_t k = 0; k < left.size(); ++k) second.labels[right[k]] = first.labels[left[k]];
  std::string result = first.labels + second.labels;
  std::erase_if(result,
                [&](char label) { return has(first.labels, label) && has(second.labels, label); });
  return contracted_in_turn("the product", {first, second}, result);
}

Field dot(const Field& a, const Field& b) {
  if (a.shape().empty() || b.shape().empty()) return a * b;
  return tensordot(a, b, -1, rank_of(b) == 1 ? 0 : -2);
}

Field matmul(const Field& a, const Field& b) {
  for (const Field& x : {a, b})
    expect(!x.shape().empty(), "np.matmul",
           "field axes (for the matrix at each point, use transform)", x);
  const auto labelled = [](const Field& x, const char* matrix) {
    return Labelled{x, rank_of(x) == 1 ? "k" : unnamed_labels(rank_of(x) - 2) + matrix};
  };
  const std::size_t batch = std::max({rank_of(a), rank_of(b), std::size_t{2}}) - 2;
  return contracted_in_turn(
      "np.matmul", {labelled(a, "ik"), labelled(b, "kj")},
      unnamed_labels(batch) + (rank_of(a) > 1 ? "i" : "") + (rank_of(b) > 1 ? "j" : ""));
}

Field einsum(const std::string& subscripts, const std::vector<Field>& operands) {
  std::string text = subscripts;
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  std::string terms = text.substr(0, arrow) + ',';
  if (std::cmp_not_equal(std::ranges::count(terms, ','), operands.size()))
    reject("np.einsum: '{}' has {}, but got {}", subscripts,
           counted(std::ranges::count(terms, ','), "term"), counted(std::ssize(operands), "array"));
  std::vector<Labelled> labelled;
  std::string all;
  std::size_t unnamed = 0;
  for (const Field& operand : operands) {
    const std::string term = terms.substr(0, terms.find(','));
    terms.erase(0, term.size() + 1);
    const std::size_t further =
        rank_of(operand) - std::min(rank_of(operand), labels_of(term, 0).size());
    all += labelled.emplace_back(Labelled{operand, labels_of(term, further)}).labels;
    if (labelled.back().labels.size() != rank_of(operand))
      reject("np.einsum: the subscript '{}' does not fit a {}", term, to_string(operand.type()));
    unnamed = std::max(unnamed, further);
  }
  std::string result = all;
  std::erase_if(result, [&](char label) {
    return label < first_letter || std::ranges::count(all, label) > 1;
  });
  std::ranges::sort(result);
  result = labels_of(arrow == std::string::npos ? "..." + result : text.substr(arrow + 2), unnamed);
  const auto is_sound = [&](char label) {
    return has(all, label) && std::ranges::count(result, label) == 1;
  };
  if (!std::ranges::all_of(result + unnamed_labels(unnamed), is_sound))
    reject(
        "np.einsum: in '{}', the result must have distinct letters of the inputs, and '...' if "
        "they have it",
        subscripts);
  return contracted_in_turn("np.einsum", labelled, result, true);
}

Field interp(const Field& x, const Field& xp, const Field& fp, const std::optional<Operand>& left,
             const std::optional<Operand>& right) {
  Field y = pinion::interp(x, xp, fp);
  if (left) y = pinion::where(x < np::get(xp, {0}), *left, y);
  if (right) y = pinion::where(x > np::get(xp, {-1}), *right, y);
  return with_dtype(y, reals);
}

void register_products(Registry& registry) {
  const Value none;
  registry.begin_family("NumPy: products and interpolation");
  registry.add("np.outer", outer, {"a", "b"}, "Each value of `a` times each of `b`.");
  registry.add("np.dot", np::dot, {"a", "b"},
               "The sum over the last axis of `a`, and the last but one of `b`.");
  registry.add("np.matmul", matmul, {"x1", "x2"},
               "`x1 @ x2`: matrix products over the last two axes.");
  registry.add("np.tensordot", {"a", "b", {"axes", 2.0}},
               "The sum of products over some axes of each.", tensordot_from);
  registry.add("np.einsum", einsum,
               {"subscripts", Parameter::rest("operands"), {"optimize", Value::truth(false)}},
               "Einstein's summation. The arrays are contracted from left to right, whatever "
               "`optimize` is.");
  registry.add("np.interp", np::interp, {"x", "xp", "fp", {"left", none}, {"right", none}},
               "Linear interpolation.");
}

}  // namespace pinion::np
