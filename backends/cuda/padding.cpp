#include "backends/cuda/padding.h"

#include "backends/cuda/kernels/gemm_tilings.h"

namespace rafter::cuda {

Launch pad_operands(Context& context, Matrix& a, Matrix& b, std::uint64_t spare_rows) {
  const auto copies = std::make_shared<std::vector<std::shared_ptr<DeviceMemory>>>();
  std::uint64_t packs = 0;
  const auto pad = [&](Matrix& matrix, std::uint64_t spare) -> Padding {
    if (matrix.pitch == matrix.width && spare == 0) return {};
    packs += matrix.rows * matrix.pitch / kPackBytes;
    auto* copy = copies->emplace_back(DeviceMemory::cleared((matrix.rows + spare) * matrix.pitch))
                     ->pointer<unsigned char>();
    return {static_cast<const unsigned char*>(std::exchange(matrix.data, copy)), copy, matrix.rows,
            matrix.width, matrix.pitch};
  };
  const Padding first = pad(a, 0);
  const Padding second = pad(b, spare_rows);
  if (packs == 0) return [] {};
  return owning(make_launch(context.function(kPaddingImage, "pad_operands"),
                            {divide_up(packs, kBlockThreads), kBlockThreads}, first, second),
                copies);
}

}  // namespace rafter::cuda
