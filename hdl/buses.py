"""AXI4-Lite and Wishbone in front of the register file. Registers are written whole."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl.registers import BUS
from folthret.spec.registers import ADDRESS_BITS


class AxiLite(wiring.Component):
    """An AXI4-Lite subordinate with one transfer in flight. It always answers OKAY."""

    PINS = wiring.Signature(
        {
            "s_axil_awaddr": In(ADDRESS_BITS),
            "s_axil_awvalid": In(1),
            "s_axil_awready": Out(1),
            "s_axil_wdata": In(32),
            "s_axil_wstrb": In(4),
            "s_axil_wvalid": In(1),
            "s_axil_wready": Out(1),
            "s_axil_bresp": Out(2),
            "s_axil_bvalid": Out(1),
            "s_axil_bready": In(1),
            "s_axil_araddr": In(ADDRESS_BITS),
            "s_axil_arvalid": In(1),
            "s_axil_arready": Out(1),
            "s_axil_rdata": Out(32),
            "s_axil_rresp": Out(2),
            "s_axil_rvalid": Out(1),
            "s_axil_rready": In(1),
        }
    )

    def __init__(self) -> None:
        super().__init__({**self.PINS.members, "bus": Out(BUS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus = self.bus
        wants_write = self.s_axil_awvalid & self.s_axil_wvalid & ~self.s_axil_bvalid
        wants_read = self.s_axil_arvalid & ~self.s_axil_rvalid
        with m.If(bus.done):
            m.d.sync += bus.request.eq(0)
        with m.Elif(~bus.request):
            # A write's response blocks the next write for a cycle, so reads cannot starve.
            m.d.sync += [
                bus.request.eq(wants_write | wants_read),
                bus.write.eq(wants_write),
                bus.address.eq(Mux(wants_write, self.s_axil_awaddr, self.s_axil_araddr)),
            ]
        wrote, read = bus.done & bus.write, bus.done & ~bus.write
        m.d.comb += [
            bus.write_data.eq(self.s_axil_wdata),
            self.s_axil_awready.eq(wrote),
            self.s_axil_wready.eq(wrote),
            self.s_axil_arready.eq(read),
            self.s_axil_rdata.eq(bus.read_data),
        ]
        m.d.sync += [
            self.s_axil_bvalid.eq(wrote | self.s_axil_bvalid & ~self.s_axil_bready),
            self.s_axil_rvalid.eq(read | self.s_axil_rvalid & ~self.s_axil_rready),
        ]
        return m


class Wishbone(wiring.Component):
    """A Wishbone B4 classic slave. `wb_adr` is a byte address."""

    PINS = wiring.Signature(
        {
            "wb_cyc": In(1),
            "wb_stb": In(1),
            "wb_we": In(1),
            "wb_adr": In(ADDRESS_BITS),
            "wb_sel": In(4),
            "wb_dat_w": In(32),
            "wb_dat_r": Out(32),
            "wb_ack": Out(1),
        }
    )

    def __init__(self) -> None:
        super().__init__({**self.PINS.members, "bus": Out(BUS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += [
            self.bus.request.eq(self.wb_cyc & self.wb_stb),
            self.bus.write.eq(self.wb_we),
            self.bus.address.eq(self.wb_adr),
            self.bus.write_data.eq(self.wb_dat_w),
            self.wb_ack.eq(self.bus.done & self.bus.request),
            self.wb_dat_r.eq(self.bus.read_data),
        ]
        return m


BRIDGES: dict[str, Any] = {"axi-lite": AxiLite, "wishbone": Wishbone}
