// From encoded bytes, so that the processor need not have the instructions.

#include <gmock/gmock.h>

#include <sstream>

#include "collectors/cpu/instruction.h"

namespace rafter::sampling {
namespace {

std::optional<Instruction> decode_hex(const char* hex) {
  std::vector<std::uint8_t> bytes;
  std::istringstream words(hex);
  for (unsigned byte = 0; words >> std::hex >> byte;)
    bytes.push_back(static_cast<std::uint8_t>(byte));
  Snapshot memory(getpid());
  return decode(memory, std::bit_cast<std::uint64_t>(bytes.data()));
}

struct Encoded {
  const char *text, *hex;
  double flops, bytes;
  Precision precision = Precision::f32;
  std::uint32_t bits = 512;
};

TEST(Instructions, HaveTheirFlopsBytesPrecisionAndWidth) {
  using enum Precision;
  // Three lanes are on, and one more beyond any vector's last.
  constexpr std::uint64_t kMask = 0b1011 | (1ULL << 40);
  const std::vector<Encoded> all{
      {"vfmadd231ps zmm3, zmm2, zmm1", "62 f2 6d 48 b8 d9", 32, 0},
      {"vfmadd231pd zmm3, zmm2, [rax]{1to8}", "62 f2 ed 58 b8 18", 16, 8, f64},
      {"vaddps zmm3{k1}, zmm2, [rax]", "62 f1 6c 49 58 18", 3, 12},
      {"vmulpd zmm3{k1}{z}, zmm2, [rax]{1to8}", "62 f1 ed d9 59 18", 3, 8, f64},
      {"vmovups [rax]{k1}, zmm1", "62 f1 7c 49 11 08", 0, 12},
      {"vmovupd ymm1{k1}{z}, [rax]", "62 f1 fd a9 10 08", 0, 24},
      {"vgatherdps zmm2{k1}, [rax+zmm1*4]", "62 f2 7d 49 92 14 88", 0, 12},
      {"vgatherqps ymm2{k1}, [rax+zmm1*4]", "62 f2 7d 49 93 14 88", 0, 12},
      {"vscatterdpd [rax+ymm1*8]{k1}, zmm2", "62 f2 fd 49 a2 14 c8", 0, 24},
      {"vcompressps [rax]{k1}, zmm1", "62 f2 7d 49 8a 08", 0, 12},
      {"vaddsd xmm3, xmm2, xmm1{rn-sae}", "62 f1 ef 18 58 d9", 1, 0, f64, 0},
      {"vaddpd zmm3, zmm2, zmm1{rn-sae}", "62 f1 ed 18 58 d9", 8, 0, f64},
      {"vfmadd213ph zmm3, zmm2, zmm1", "62 f6 6d 48 a8 d9", 64, 0, f16},
      {"vdpbf16ps zmm3, zmm2, [rax]", "62 f2 6e 48 52 18", 64, 64, bf16},
      {"vbroadcastss zmm1, [rax]", "62 f2 7d 48 18 08", 0, 4},
      {"vgatherdpd ymm2, [rax+xmm1*8], ymm3", "c4 e2 e5 92 14 c8", 0, 32},
      {"vfnmsub132sd xmm2, xmm1, [rax]", "c4 e2 f1 9f 10", 2, 8, f64, 0},
      {"vsqrtps ymm2, ymm1", "c5 fc 51 d1", 8, 0, f32, 256},
      {"mulps xmm1, [rax]", "0f 59 08", 4, 16, f32, 128},
      {"divss xmm2, xmm1", "f3 0f 5e d1", 1, 0, f32, 0},
      {"vpaddd ymm2, ymm1, [rax]", "c5 f5 fe 10", 0, 32},
      {"vpminsd ymm3, ymm2, ymm1", "c4 e2 6d 39 d9", 0, 0},
      {"vcvtps2pd ymm1, [rax]", "c5 fc 5a 08", 0, 16},
      {"vxorps ymm1, ymm1, ymm1", "c5 f4 57 c9", 0, 0},
      {"fadd qword [rax]", "dc 00", 1, 8, f80, 0},
      {"add qword [rax], 1", "48 83 00 01", 0, 16},
      {"push rax", "50", 0, 8},
      {"lea rcx, [rax+8]", "48 8d 48 08", 0, 0},
      {"prefetcht0 [rax]", "0f 18 08", 0, 0},
      {"nop [rax+rax]", "0f 1f 04 00", 0, 0}};
  for (const Encoded& own : all) {
    SCOPED_TRACE(own.text);
    const Work work = cost_of(decode_hex(own.hex).value()).under(kMask);
    EXPECT_EQ(work.flops(), own.flops);
    EXPECT_EQ(work.bytes, own.bytes);
    EXPECT_EQ(work.by_precision.at(static_cast<std::size_t>(own.precision)), own.flops);
    EXPECT_EQ(work.by_width.at(std::ranges::find(kVectorBits, own.bits) - kVectorBits.begin()),
              own.flops);
  }
}

TEST(Instructions, GatherAsManyAsTheWiderOfIndexAndElementAllows) {
  EXPECT_EQ(cost_of(decode_hex("62 f2 7d 49 92 14 88").value()).under(~0ULL).bytes, 64);
  EXPECT_EQ(cost_of(decode_hex("62 f2 7d 49 93 14 88").value()).under(~0ULL).bytes, 32);
}

TEST(Instructions, OfUnknownWorkAreNotDecoded) {
  EXPECT_FALSE(decode_hex("c4 e2 6a 5c c1")) << "tdpbf16ps tmm0, tmm1, tmm2";
  EXPECT_FALSE(decode_hex("06")) << "push es";
}

}  // namespace
}  // namespace rafter::sampling
