// The members of `Expressions` that read buffers, and convert between values and codes.
#include <algorithm>

#include "opencl/generator/conversions.hpp"
#include "opencl/generator/expressions.hpp"

namespace pinion::opencl {

Term Expressions::read(ir::NodeId id, const Site& site) {
  const ir::NodeId input = input_of(id);
  const ir::Indices indices =
      id == input ? ir::identity_indices(graph_[id].shape) : graph_[id].indices();
  const std::uint32_t slot = graph_[input].as<ir::Input>().slot;
  const Shape& plane = kernel_.plane_shape(slot);
  const bool reads_far = read_far_.contains(input);
  Term term{plane == graph_[input].shape
                ? addressing_.read(buffers_[slot], plane, indices, site, reads_far)
                : addressing_.read_part(buffers_[slot], plane, indices, site, reads_far),
            std::ranges::any_of(indices, [&](const ir::Index& index) {
              return addressing_.varies_by_lane(index, site);
            })};
  const NumberFormat& format = graph_[input].format;
  if (!format.is_narrow()) return named(hint_for(input), term.text, term.is_vector);
  term.text =
      code_.let(own_dialect(term).of(format).vector(), hint_for(input) + "_code", term.text);
  return term;
}

Term Expressions::decode(ir::NodeId input, const Term& elements) {
  return named(hint_for(input), decoded(graph_[input].format, own_dialect(elements), elements.text),
               elements.is_vector);
}

Term Expressions::fetch(ir::NodeId id, const Site& site) {
  return decode(input_of(id), read(id, site));
}

std::string Expressions::fetch_elements(ir::NodeId id, const Site& site) {
  const Term term = read(id, site);
  return term.is_vector ? term.text : dialect_of(id).pack({term.text});
}

Term Expressions::decode_fetched(ir::NodeId id, const std::string& elements) {
  return decode(input_of(id), {elements, true});
}

std::string Expressions::element(ir::NodeId input, const std::vector<std::string>& positions) {
  const ir::Node& node = graph_[input];
  return decoded(node.format, {dialect_.precision, 1},
                 addressing_.element(buffers_[node.as<ir::Input>().slot], node.shape, positions));
}

Term Expressions::quantize(ir::NodeId id, const Term& source) {
  const NumberFormat& format = graph_[id].format;
  const Dialect own = own_dialect(source);
  if (!format.is_narrow())
    return named(hint_for(id), rounded(format, own, source.text), source.is_vector);
  const std::string code =
      code_.let(own.of(format).vector(), hint_for(id) + "_code", encoded(format, own, source.text));
  Term term = decode(id, {code, source.is_vector});
  term.code = code;
  return term;
}

std::string Expressions::to_store(ir::NodeId id, const Term& term) const {
  const ir::Node& node = graph_[id];
  const std::string elements = node.op == ir::Op::quantize && node.format.is_narrow()
                                   ? term.code
                                   : encoded(node.format, own_dialect(term), term.text);
  return term.is_vector || node.is_uniform() ? elements : dialect_.of(node.format).pack({elements});
}

}  // namespace pinion::opencl
