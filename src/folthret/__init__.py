"""From a data set to bit-exact Verilog for a neural net that learns on the FPGA."""
