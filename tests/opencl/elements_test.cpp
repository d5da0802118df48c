// Complex and colour fields, from C++.
#include "tests/support/helpers.hpp"

namespace pinion::testing {

TEST_CASE("a GPU operator sees a complex field as planes, and can give a colour one") {
  const GpuKernel kernel{R"(
      kernel void paint(global const real* z, global real* rgb) {
        const int at = get_global_id(0);
        rgb[at] = z[at];
        rgb[OUTPUT0_POINTS + at] = z[INPUT0_POINTS + at];
        rgb[2 * OUTPUT0_POINTS + at] = 0.301f;
      })",
                         "paint",
                         {6},
                         {3}};
  const GpuOperator paint("paint", {{{2, 3}, {3}, Element::color}}, {kernel});
  Circuit circuit;
  circuit.probe("image",
                paint(complex(circuit.coordinates({2, 3}, 0), circuit.coordinates({2, 3}, 1) / 5)));
  const Array image = run(circuit, device_config(), 0).at("image");
  CHECK(Numbers{image[15], image[16], image[17]} == Numbers{1, 102 / 255.F, 77 / 255.F});
}

TEST_CASE("a colour state keeps 8 bits, and a complex param can be set") {
  const Model model = model_from(
      "param turn = 1j\nstate c = color_field(full([1, 1], 1))\nc <== 0.3 * c\nstate z = 1 + 0j\nz "
      "<== z * turn");
  const Simulation simulation = Runtime(device_config()).launch(model.circuit);
  simulation.step();
  simulation.set("turn", 2.0);
  simulation.step();
  CHECK(simulation.read("c")[0] == 23 / 255.F);
  CHECK(simulation.read("z").complex_at(0) == std::complex<double>(0, 2));
  check_mentions(error_of([&] {
                   simulation.write("c", Array::zeros({1, 1, 3}, Precision::f32, Element::complex));
                 }),
                 {"'c'", "real numbers"});
}

}  // namespace pinion::testing
