// A user's design: it wraps the iris core, and lights the lamp of the species that won.
module flower_sensor (
  input  wire        clk,
  input  wire        rst_n,
  output reg  [2:0]  lamps,

  input  wire [15:0] nn_s_axis_tdata,
  input  wire        nn_s_axis_tlast, nn_s_axis_tvalid,
  output wire        nn_s_axis_tready,
  output wire [15:0] nn_m_axis_tdata,
  output wire        nn_m_axis_tlast, nn_m_axis_tvalid,
  input  wire        nn_m_axis_tready,

  input  wire        nn_wb_cyc, nn_wb_stb, nn_wb_we,
  input  wire [6:0]  nn_wb_adr,
  input  wire [3:0]  nn_wb_sel,
  input  wire [31:0] nn_wb_dat_w,
  output wire [31:0] nn_wb_dat_r,
  output wire        nn_wb_ack
);
  iris_core net (
    .clk(clk), .rst(!rst_n),
    .s_axis_tdata(nn_s_axis_tdata), .s_axis_tlast(nn_s_axis_tlast),
    .s_axis_tvalid(nn_s_axis_tvalid), .s_axis_tready(nn_s_axis_tready),
    .m_axis_tdata(nn_m_axis_tdata), .m_axis_tlast(nn_m_axis_tlast),
    .m_axis_tvalid(nn_m_axis_tvalid), .m_axis_tready(nn_m_axis_tready),
    .wb_cyc(nn_wb_cyc), .wb_stb(nn_wb_stb), .wb_we(nn_wb_we), .wb_adr(nn_wb_adr),
    .wb_sel(nn_wb_sel), .wb_dat_w(nn_wb_dat_w), .wb_dat_r(nn_wb_dat_r), .wb_ack(nn_wb_ack)
  );

  // One-hot: the word of the result that comes next, and the largest before it.
  reg [2:0] place, leader;
  reg signed [15:0] best;
  wire leads = place[0] || $signed(nn_m_axis_tdata) > best;

  always @(posedge clk)
    if (!rst_n) begin
      place <= 3'b001;
      lamps <= 3'b000;
    end else if (nn_m_axis_tvalid && nn_m_axis_tready) begin
      place <= nn_m_axis_tlast ? 3'b001 : place << 1;
      if (leads) begin
        best <= nn_m_axis_tdata;
        leader <= place;
      end
      if (nn_m_axis_tlast) lamps <= leads ? place : leader;
    end
endmodule
