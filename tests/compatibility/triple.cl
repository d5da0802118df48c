// Written against release 0.1.0. It must not be edited to suit a later one.
kernel void triple(global const real* x, global real* y) {
  const int at = get_global_id(1) * INPUT0_COLUMNS + get_global_id(0);
  if (at < OUTPUT0_POINTS) y[at] = 3 * x[at];
}
